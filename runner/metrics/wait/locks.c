#include "metrics/wait/locks.h"

#include "base/memory.h"
#include "domain/gil.h"
#include "metrics/wait/kinds.h"

#include <string.h>

enum { MAX_PUBLISHED = 20000, MAX_KNOWN = 200000 }; // Of one program.

// In the program's slot.
struct locks {
    struct map by_address;
    VECTOR(struct known_lock *) all;
    size_t published_count;
};

static struct locks *locks_of(const struct metric_context *context, struct program *program) {
    if (!program->slots[context->slot])
        program->slots[context->slot] = memory_zeroed(1, sizeof(struct locks));
    return program->slots[context->slot];
}

static struct known_lock *find(const struct locks *locks, uint64_t address) {
    return map_get_pointer(&locks->by_address, MAP_KEY(address, 0));
}

// It replaces an earlier lock at that address.
static struct known_lock *add(struct locks *locks, const struct program *program, uint64_t address) {
    struct known_lock *known = memory_zeroed(1, sizeof *known);
    known->lock = (struct lock){.program = program, .address = address};
    map_put_pointer(&locks->by_address, MAP_KEY(address, 0), known);
    VECTOR_PUSH(&locks->all, known);
    return known;
}

static void set_origin(const struct metric_context *context, struct program *program,
                       struct known_lock *known, uint64_t origin) {
    known->origin = origin;
    location_handle location = resolver_location_of_call(context->resolver, program, origin);
    if (!location) return;
    known->lock.stack = stacks_extend(catalog_stacks(context->catalog), 0, location);
    known->lock.is_initialiser = true;
}

struct known_lock *locks_get(const struct metric_context *context, struct program *program, uint64_t address,
                             uint64_t origin) {
    if (!address) return NULL;
    struct locks *locks = locks_of(context, program);
    struct known_lock *known = find(locks, address);
    if (known && origin && known->origin && origin != known->origin) known = NULL;
    bool is_new = !known || !known->is_published;
    if (!is_new && (known->origin || !origin)) return known;
    if (is_new && locks->published_count >= MAX_PUBLISHED) {
        if ((known = find(locks, 0))) return known;
        known = add(locks, program, 0);
        known->lock.name = memory_copy_string("[other locks]");
    } else {
        if (!known) known = add(locks, program, address);
        if (!known->lock.name) known->lock.name = resolver_name_variable(context->resolver, program, address);
        if (origin) set_origin(context, program, known, origin);
    }
    locks->published_count += is_new;
    known->is_published = true;
    context->sink->put_lock(context->sink, &known->lock);
    return known;
}

void locks_note_use(const struct metric_context *context, struct known_lock *known, stack_handle stack) {
    if (known->lock.stack) return;
    known->lock.stack = stack;
    context->sink->put_lock(context->sink, &known->lock);
}

// A renaming brings no type.
void locks_on_name(const struct metric_context *context, struct program *program,
                   const struct lock_name_event *named) {
    const char *name = *named->name ? named->name : named->type;
    struct locks *locks = locks_of(context, program);
    struct known_lock *known = find(locks, named->object);
    if (!named->object || !*name || (known && known->lock.name && strcmp(known->lock.name, name) == 0))
        return;
    if (!known || (known->is_published && *named->type)) {
        if (locks->all.count >= MAX_KNOWN) return;
        known = add(locks, program, named->object);
    }
    free(known->lock.name);
    known->lock.name = memory_copy_string(name);
    if (*named->type) known->is_signal = wait_kinds_is_signal(named->type);
    if (known->is_published) context->sink->put_lock(context->sink, &known->lock);
}

void locks_note_gil(const struct metric_context *context, struct program *program, uint64_t address) {
    locks_on_name(context, program, &(struct lock_name_event){.object = address, .name = LOCK_NAME_GIL});
}

void locks_free(const struct metric_context *context, struct program *program) {
    struct locks *locks = program->slots[context->slot];
    if (!locks) return;
    VECTOR_EACH (known, &locks->all) {
        context->sink->forget(context->sink, &(*known)->lock);
        free((*known)->lock.name);
        free(*known);
    }
    VECTOR_FREE(&locks->all);
    map_free(&locks->by_address);
    free(locks);
    program->slots[context->slot] = NULL;
}
