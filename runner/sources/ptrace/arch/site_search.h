// Finds the sites of system calls (wire/placed.h) in machine code. Each CPU has a site_search.c of its own.
#ifndef TICKPROF_SOURCES_PTRACE_ARCH_SITE_SEARCH_H
#define TICKPROF_SOURCES_PTRACE_ARCH_SITE_SEARCH_H

#include "base/vector.h"
#include "wire/placed.h"

struct found_sites {
    VECTOR(struct wire_site) sites; // Without their mappings.
    bool has_action_site, has_go;
    bool hides_numbers; // Its blocking calls share one instruction, so a handler cannot tell which has
                        // returned.
};

enum { SITE_SEARCH_CONTEXT = 192 }; // The bytes before a system call that are looked at.

// Adds those whose system call begins at `first` or later in the code, which lies at `address`.
void site_search(const uint8_t *code, size_t size, size_t first, uint64_t address, struct found_sites *found);

#endif
