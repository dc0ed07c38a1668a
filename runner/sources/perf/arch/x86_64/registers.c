#include "sources/perf/arch/registers.h"

#include <asm/perf_regs.h>

#define BIT(name) (UINT64_C(1) << PERF_REG_X86_##name)
#define MASK ((2 * BIT(FLAGS) - BIT(AX)) | (2 * BIT(R15) - BIT(R8)))
#define INDEX(name) __builtin_popcountll((BIT(name) - 1) & MASK)

const uint64_t perf_register_mask = MASK;

void perf_registers_in_dwarf_order(const uint64_t *words, uint64_t registers[ARCH_REGISTER_COUNT]) {
    const int indexes[ARCH_REGISTER_COUNT] = {INDEX(AX),  INDEX(DX),  INDEX(CX),  INDEX(BX),  INDEX(SI),
                                              INDEX(DI),  INDEX(BP),  INDEX(SP),  INDEX(R8),  INDEX(R9),
                                              INDEX(R10), INDEX(R11), INDEX(R12), INDEX(R13), INDEX(R14),
                                              INDEX(R15), INDEX(IP)};
    for (int number = 0; number < ARCH_REGISTER_COUNT; number++) registers[number] = words[indexes[number]];
}

// `syscall` leaves the return address in rcx and the flags in r11. A fault on the next instruction finds them
// there too, but has the resume flag set.
bool perf_registers_are_of_system_call(const uint64_t *words) {
    return words[INDEX(CX)] == words[INDEX(IP)] && words[INDEX(R11)] == words[INDEX(FLAGS)];
}
