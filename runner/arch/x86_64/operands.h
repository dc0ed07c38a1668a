// What a decoded instruction does with memory and with the general registers.
#ifndef TICKPROF_ARCH_X86_64_OPERANDS_H
#define TICKPROF_ARCH_X86_64_OPERANDS_H

#include "arch/x86_64/decoded.h"

// The first of its operands that it reads or writes in memory, or NULL. lea and nop have none.
const ZydisDecodedOperand *operands_memory(const struct decoded *decoded);

// These are sets of register_bit.
uint16_t operands_written(const struct decoded *decoded);
uint16_t operands_read(const struct decoded *decoded); // Without those of addresses.
uint16_t operands_of_address(const ZydisDecodedOperand *memory);

enum arithmetic {
    ARITHMETIC_QUICK,    // Or none.
    ARITHMETIC_SLOW,     // It takes about as long as a load from the nearest cache.
    ARITHMETIC_DIVISION, // Or a root: several times that.
};

enum arithmetic operands_arithmetic(const struct decoded *decoded);

#endif
