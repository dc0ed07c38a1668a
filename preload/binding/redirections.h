// Which hook takes the place of which function. Only the constructor adds to it.
#ifndef TICKPROF_BINDING_REDIRECTIONS_H
#define TICKPROF_BINDING_REDIRECTIONS_H

#include <link.h>

enum redirection_kind {
    REDIRECTION_OF_LIBC,
    REDIRECTION_OF_ALLOCATOR,
    REDIRECTION_FROM_OUTSIDE, // Of an allocator too, but not for its own calls.
};

struct redirection {
    const char *name;
    void *hook;
    uintptr_t function;
    uint16_t earlier; // The one before it in its bucket, or zero.
    uint8_t layer, kind;
};

void redirections_begin_layer(void);
void redirections_add(const char *name, void *hook, uintptr_t function, enum redirection_kind kind);

// The outermost hook of a function, or NULL. One layer may have several for an address, since
// pthread_spin_init is the same code as pthread_spin_unlock. Then the name decides.
const struct redirection *redirections_find(uintptr_t function, const char *name);

// The same, without the last layer.
const struct redirection *redirections_find_inner(uintptr_t function, const char *name);

// The same as the first, for a pointer that this module holds.
const struct redirection *redirections_find_for(const struct dl_phdr_info *module, uintptr_t function,
                                                const char *name);

// The function behind a hook; any other address is returned as it is.
uintptr_t redirections_undo(uintptr_t address);

#endif
