// Code that a program has moved to other memory at the same address, usually to have it on huge pages.
//
// From its mappings alone that looks like a JIT which has taken the address. So a module whose memory is
// replaced stays in the address space, but in doubt. Each function that a sample meets there is compared with
// the file, and counts as generated code for as long as it differs.
#ifndef TICKPROF_RESOLVER_MOVED_CODE_H
#define TICKPROF_RESOLVER_MOVED_CODE_H

#include "resolver/state.h"

// These stand in for address_space_add and address_space_remove.
void moved_code_add_mapping(struct program_code *code, const struct mapping *mapping, uint64_t time_ns);
void moved_code_remove_mapping(struct program_code *code, uint64_t start, uint64_t end, uint64_t time_ns);

// For a part of a module that was replaced before the runner knew of it.
void moved_code_add_original(struct program_code *code, const struct mapping *original, uint64_t time_ns);

// Whether an ELF file describes the code, which may be NULL.
bool moved_code_is_module(const struct mapping *mapping);

// Checks a sample's frames. True where that has changed the address space, so that they must be found anew.
bool moved_code_check(struct resolver *resolver, struct program_code *code,
                      const struct unwound_stack *native, uint64_t time_ns);

void moved_code_fork(const struct program_code *parent, struct program_code *child);
void moved_code_free(struct program_code *code);

#endif
