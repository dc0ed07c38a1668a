// Ranges of addresses, and pages.
#ifndef TICKPROF_COMMON_BARE_RANGE_H
#define TICKPROF_COMMON_BARE_RANGE_H

#include "common/arch/cpu.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
    uintptr_t start, end; // The end is outside.
};

static inline bool range_holds(struct range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

static inline bool range_overlaps(struct range one, struct range other) {
    return one.start < other.end && other.start < one.end;
}

static inline uintptr_t page_start(uintptr_t address) { return address & -(uintptr_t)ARCH_PAGE_BYTES; }

static inline uintptr_t page_end(uintptr_t address) { return page_start(address + ARCH_PAGE_BYTES - 1); }

static inline struct range range_of_stack(const stack_t *stack) {
    return (struct range){(uintptr_t)stack->ss_sp, (uintptr_t)stack->ss_sp + stack->ss_size};
}

#endif
