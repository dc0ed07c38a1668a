#include "handler/owner.h"

#include <asm/prctl.h>

#define MARK UINT64_C(0x6b63697420736c74)

enum { HAS_FSGSBASE = 1 << 1 };

static _Thread_local uint64_t mark = MARK;

static bool can_read_base;
static intptr_t state_offset, mark_offset; // From the thread pointer.

void owner_start(unsigned long capabilities) {
    can_read_base = capabilities & HAS_FSGSBASE;
    state_offset = (char *)&thread - (char *)__builtin_thread_pointer();
    mark_offset = (char *)&mark - (char *)__builtin_thread_pointer();
}

// Not through the segment, whose base may be anything. Only a filter makes it take that risk.
static uintptr_t read_thread_pointer(void) {
    uintptr_t base = 0;
    if (can_read_base)
        __asm__ volatile("rdfsbase %0" : "=r"(base));
    else if (SYS(arch_prctl, ARCH_GET_FS, &base) != 0)
        __asm__ volatile("mov %%fs:0, %0" : "=r"(base));
    return base;
}

static bool word_is(uintptr_t address, uint64_t value) {
    return address % sizeof value == 0 && sys_probe((const void *)address) != -EFAULT &&
           *(const uint64_t *)address == value;
}

bool owner_has_thread_pointer(const ucontext_t *context) {
    uintptr_t pointer = read_thread_pointer(), owner = (uintptr_t)owner_of(context);
    if (owner) return pointer + state_offset == owner;
    return word_is(pointer, pointer) && word_is(pointer + mark_offset, MARK);
}
