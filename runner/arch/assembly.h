// Decodes one instruction for a listing.
#ifndef TICKPROF_ARCH_ASSEMBLY_H
#define TICKPROF_ARCH_ASSEMBLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct assembly_step {
    uint8_t size; // Zero where the bytes are no instruction that the decoder knows.
    enum {
        FLOW_NEXT, // Conditional branches too.
        FLOW_PADDING,
        FLOW_CALL,
        FLOW_COMPUTED_JUMP, // A `switch` or a tail call.
        FLOW_END,           // Any other jump, a return or a trap.
    } flow;
    bool has_target;  // It may go on at `target`.
    bool is_unlikely; // No compiler writes it for user space, but data often decodes so.
    uint64_t target;
    uint64_t mentioned; // The fixed address that it accesses or computes; or zero.
};

// `code` lies at `address`.
struct assembly_step assembly_step(const uint8_t *code, size_t size, uint64_t address);

// Of an instruction that has a step. The caller frees it.
char *assembly_text(const uint8_t *code, size_t size, uint64_t address);

#endif
