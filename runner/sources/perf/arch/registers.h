// The user registers in a sample of perf's. Each CPU has a registers.c of its own.
#ifndef TICKPROF_SOURCES_PERF_ARCH_REGISTERS_H
#define TICKPROF_SOURCES_PERF_ARCH_REGISTERS_H

#include "common/arch/cpu.h"

#include <stdbool.h>
#include <stdint.h>

// For `sample_regs_user`. A sample has one word for each bit: these are the `words` below.
extern const uint64_t perf_register_mask;

void perf_registers_in_dwarf_order(const uint64_t *words, uint64_t registers[ARCH_REGISTER_COUNT]);

// Of a thread that is in the kernel: whether a system call has brought it there.
bool perf_registers_are_of_system_call(const uint64_t *words);

#endif
