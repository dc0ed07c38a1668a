// Tells a function's instructions from its other bytes. Decoding from the wrong byte, or decoding data, gives
// instructions that look real, so a listing cannot simply go from one to the next.
//
// What control can reach from the entry, or from where a sample found the CPU, is code. The gaps that remain
// hold padding, the cases of a `switch`, exception handlers, data, or what follows an instruction that the
// decoder does not know. A gap is code only if all of it fits the rest: see `is_code`.
#ifndef TICKPROF_OUTPUT_VIEWS_INSTRUCTION_STARTS_H
#define TICKPROF_OUTPUT_VIEWS_INSTRUCTION_STARTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct function_code {
    const uint8_t *bytes;
    uint64_t start, end;
    bool is_start_guessed;    // Neither a symbol nor unwind data gives it.
    const uint64_t *executed; // Addresses that are known to begin an instruction.
    size_t executed_count;
};

enum byte_role {
    BYTE_UNKNOWN,
    BYTE_FIRST,       // Of an instruction.
    BYTE_LATER,       // In one.
    BYTE_UNDECODABLE, // It begins one that the decoder does not know.
};

// Returns a role for each byte. The caller frees it.
uint8_t *instruction_starts_find(const struct function_code *code);

#endif
