#include "companions/annotations/itt_objects.h"

#include <errno.h>
#include <stdlib.h>

enum { BUCKETS = 4096 };
enum kind { DOMAIN, STRING, COUNTER };

struct object {
    union {
        struct itt_domain domain;
        struct itt_string string;
        struct itt_counter counter;
    };
    struct object *next;
    uint64_t hash;
    char texts[];
};

static struct object *_Atomic buckets[BUCKETS];

static struct object *make(enum kind kind, const char *domain, const char *name, int type) {
    int saved_errno = errno;
    if (host) host->own_allocations(true);
    struct object *object = calloc(1, sizeof *object + text_length(name) + text_length(domain) + 2);
    if (host) host->own_allocations(false);
    errno = saved_errno;
    if (!object) return NULL;
    char *own_domain = text_append(object->texts, name) + 1;
    text_append(own_domain, domain);
    if (kind == DOMAIN) object->domain.is_enabled = true, object->domain.name = object->texts;
    if (kind == STRING) object->string.text = object->texts;
    if (kind == COUNTER)
        object->counter.name = object->texts, object->counter.domain = own_domain,
        object->counter.type = type;
    return object;
}

// Takes no lock, which a fork could leave held.
static void *intern(enum kind kind, const char *domain, const char *name, int type) {
    if (!name) return NULL;
    uint64_t hash =
        wire_hash_text(wire_hash_text((uint64_t)type << 8 | kind, domain, SIZE_MAX), name, SIZE_MAX);
    struct object *_Atomic *bucket = &buckets[(hash >> 32) % BUCKETS], *made = NULL;
    for (struct object *first = *bucket;;) {
        for (struct object *known = first; known; known = known->next) {
            if (known->hash != hash) continue;
            free(made);
            return known;
        }
        if (!made && !(made = make(kind, domain, name, type))) return NULL;
        made->hash = hash;
        made->next = first;
        if (atomic_compare_exchange_strong(bucket, &first, made)) return made;
    }
}

struct itt_domain *itt_intern_domain(const char *name) {
    return intern(DOMAIN, "", name, 0);
}
struct itt_string *itt_intern_string(const char *text) {
    return intern(STRING, "", text, 0);
}
struct itt_counter *itt_intern_counter(const char *domain, const char *name, int type) {
    return intern(COUNTER, domain ? domain : "", name, type);
}
