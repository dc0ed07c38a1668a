// What the runner needs of the CPU's ABI, besides common/arch/cpu.h. Each CPU defines:
//
//   ARCH_DISPLAY_NAME           for messages
//   ARCH_MACHINE                as uname has it
//   ARCH_ELF_CLASS              of its programs
//   ARCH_RELOCATION_JUMP_SLOT, ARCH_RELOCATION_GLOBAL_DATA, ARCH_RELOCATION_IRELATIVE
//                               the types of relocation that fill the GOT slots of PLT entries
#ifndef TICKPROF_ARCH_ABI_H
#define TICKPROF_ARCH_ABI_H

#include "common/arch/cpu.h"

#include <stdbool.h>
#include <stdint.h>

#include ARCH_HEADER(abi)

// Whether these are the registers with which the kernel enters a signal handler.
bool abi_is_handler_entry(const uint64_t registers[ARCH_REGISTER_COUNT]);

#endif
