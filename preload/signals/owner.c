#include "signals/owner.h"

#include "arch/thread_pointer.h"

#if IS_PLACED
bool owner_has_thread_pointer(const ucontext_t *context) {
    (void)context;
    return true;
}
#else
#define MARK UINT64_C(0x6b63697420736c74)

static _Thread_local uint64_t mark = MARK;

static bool can_read_base;
static intptr_t state_offset, mark_offset; // From the thread pointer.

void owner_start(bool can_read_directly) {
    can_read_base = can_read_directly;
    state_offset = (char *)&thread - (char *)__builtin_thread_pointer();
    mark_offset = (char *)&mark - (char *)__builtin_thread_pointer();
}

static bool word_is(uintptr_t address, uint64_t value) {
    return address % sizeof value == 0 && sys_probe((const void *)address) != -EFAULT &&
           *(const uint64_t *)address == value;
}

bool owner_has_thread_pointer(const ucontext_t *context) {
    uintptr_t pointer = thread_pointer_read(can_read_base), owner = (uintptr_t)owner_of(context);
    if (owner) return pointer + state_offset == owner;
    return (!THREAD_POINTER_POINTS_AT_ITSELF || word_is(pointer, pointer)) &&
           word_is(pointer + mark_offset, MARK);
}
#endif
