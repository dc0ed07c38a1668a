// The frame of a stack that asked for the memory: the innermost one that is the program's own. Passed over
// are libc, the languages' standard libraries, wrappers such as xmalloc, and the VM below a frame of
// Python, Java or JavaScript.
#ifndef TICKPROF_QUERY_ALLOCATION_SITES_H
#define TICKPROF_QUERY_ALLOCATION_SITES_H

#include "store/profile.h"

struct allocation_site {
    const struct profile_frame *frame; // With the line of the call. It may be an inlined one.
    uint32_t stack_id;                 // The stack, less what lies below that frame's location.
};

struct allocation_sites;

// The profile must last, and must not change.
struct allocation_sites *allocation_sites_create(const struct profile *profile);
void allocation_sites_free(struct allocation_sites *sites);

// Every stack has one: where no frame is the program's own, the innermost that is no allocator, or the leaf.
struct allocation_site allocation_sites_find(const struct allocation_sites *sites, uint32_t stack_id);

#endif
