// The file of the placed sampler, and its bytes for a process. Its code comes first, and then its variables.
#ifndef TICKPROF_SOURCES_PTRACE_SAMPLER_H
#define TICKPROF_SOURCES_PTRACE_SAMPLER_H

#include "base/error.h"
#include "base/vector.h"
#include "wire/placed.h"

struct sampler {
    char *path;
    uint8_t *bytes; // As they are at address zero.
    size_t size;    // Of those. The rest are zeros.
    uint64_t code_size, whole_size;
    uint64_t header_offset;
    struct wire_placed_header header; // Its offsets count from the start.
    VECTOR(uint64_t) pointers;        // The offsets of the words that depend on the address.
};

struct sampler *sampler_load(const char *path, struct error *error);
void sampler_free(struct sampler *sampler);

// Free the result, which has `size` bytes.
uint8_t *sampler_relocate(const struct sampler *sampler, uint64_t address);

#endif
