// Splits a function's call-frame information (CFI) into instructions, so that they can be checked before
// libdw or libunwind runs them. It runs none itself.
#ifndef TICKPROF_CODE_UNWIND_CFI_READER_H
#define TICKPROF_CODE_UNWIND_CFI_READER_H

#include "code/image/frame_ranges.h"

struct cfi_reader {
    const uint8_t *next, *end;
    bool failed; // An instruction was cut short, or is not supported.
};

struct cfi_instruction {
    const uint8_t *bytes;
    size_t size;
    uint8_t opcode;
    uint64_t target;            // The register that it gives a rule for, if any; else zero.
    uint64_t number;            // Its last LEB128 operand.
    bool has_unsafe_expression; // One that could loop or trap, or that reads a register which samples lack.
};

struct cfi_reader cfi_reader_of_cie(const struct frame_entry *entry);
struct cfi_reader cfi_reader_of_fde(const struct frame_entry *entry);

// False at the end, and on failure.
bool cfi_reader_next(struct cfi_reader *reader, struct cfi_instruction *instruction);

// Whether all its instructions can be read, and give rules only for registers that could exist. libdw would
// allocate a rule for every register up to the highest that is named, which can take gigabytes.
bool cfi_is_well_formed(const struct frame_entry *entry);

// Whether its FDE says nothing, as if the function never touched the stack.
bool cfi_is_empty(const struct frame_entry *entry);

#endif
