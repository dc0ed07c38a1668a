// From Zydis's names of the general registers to their indexes in a sample.
#ifndef TICKPROF_ARCH_X86_64_REGISTER_NAMES_H
#define TICKPROF_ARCH_X86_64_REGISTER_NAMES_H

#include <stdint.h>

enum { GENERAL_REGISTERS = 16, NO_REGISTER = GENERAL_REGISTERS };

// NO_REGISTER unless the name is that of all 64 bits.
uint8_t register_number(unsigned name);

// The bit of the register that this is, or is a part of; or zero.
uint16_t register_bit(unsigned name);

#endif
