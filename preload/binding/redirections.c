#include "binding/redirections.h"

#include "binding/unprotect.h"
#include "common/bare/bytes.h"
#include "common/bare/slot.h"

enum { MAX_HOOKS = 600, BUCKET_BITS = 9 };

static struct redirection redirections[MAX_HOOKS + 1]; // From 1.
static uint16_t buckets[1 << BUCKET_BITS], used;
static uint8_t layer;

static uint16_t *bucket_of(uintptr_t function) { return &buckets[slot_of_key(function, BUCKET_BITS)]; }

void redirections_begin_layer(void) { layer++; }

void redirections_add(const char *name, void *hook, uintptr_t function, enum redirection_kind kind) {
    if (used == MAX_HOOKS) return;
    redirections[++used] =
        (struct redirection){name, hook, function, *bucket_of(function), layer, (uint8_t)kind};
    *bucket_of(function) = used;
}

static const struct redirection *find(uintptr_t function, const char *name, int last_layer) {
    const struct redirection *found = NULL;
    for (size_t index = *bucket_of(function); index; index = redirections[index].earlier) {
        const struct redirection *each = &redirections[index];
        if (each->function != function || each->layer > last_layer) continue;
        if (!found || (each->layer == found->layer && text_equal(each->name, name))) found = each;
    }
    return found;
}

const struct redirection *redirections_find(uintptr_t function, const char *name) {
    return find(function, name, layer);
}

const struct redirection *redirections_find_inner(uintptr_t function, const char *name) {
    return find(function, name, layer - 1);
}

const struct redirection *redirections_find_for(const struct dl_phdr_info *module, uintptr_t function,
                                                const char *name) {
    const struct redirection *found = find(function, name, layer);
    return found && found->kind == REDIRECTION_FROM_OUTSIDE && unprotect_segment_of(module, function) ? NULL
                                                                                                      : found;
}

uintptr_t redirections_undo(uintptr_t address) {
    for (size_t index = 1; index <= used; index++)
        if ((uintptr_t)redirections[index].hook == address) return redirections[index].function;
    return address;
}
