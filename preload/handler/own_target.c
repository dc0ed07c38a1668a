#include "handler/own_target.h"

#include "handler/stack_copy.h"

#include <linux/futex.h>
#include <sys/uio.h>

static enum target_result copy(const struct target_memory *memory, void *to, uintptr_t from, size_t size) {
    (void)memory;
    struct iovec local = {to, size}, remote = {(void *)from, size};
    long copied = SYS(process_vm_readv, thread.tid, &local, 1, &remote, 1, 0);
    if (copied == -EPERM || copied == -EACCES || copied == -ENOSYS) return TARGET_REFUSED;
    return copied == (long)size ? TARGET_OK : TARGET_UNREADABLE;
}

// Told to wake and move no waiter, the call does nothing but compare. It works where process_vm_readv is
// refused.
static enum target_result compare(const struct target_memory *memory, uintptr_t address, uint32_t value) {
    (void)memory;
    long result = SYS(futex, address, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0, address, value);
    return result == 0 ? TARGET_OK : result == -EAGAIN ? TARGET_DIFFERS : TARGET_UNREADABLE;
}

const struct target_memory own_target_memory = {.copy = copy, .compare = compare};

// A thread that overflows its stack may have its stack pointer in guard pages, such as a JVM's.
static uintptr_t readable_stack_end(const struct target_thread *target) {
    uintptr_t pointer = target->registers[ARCH_REGISTER_SP] & -sizeof(uintptr_t);
    bool is_readable = range_holds(thread.stack, pointer) && stack_copy_is_intact(pointer) &&
                       sys_probe((const void *)pointer) == -EINVAL;
    return is_readable ? thread.stack.end : 0;
}

struct target_thread own_target_thread(const struct sample_origin *origin) {
    uintptr_t pointer = origin->registers[ARCH_REGISTER_SP];
    struct range stack = range_holds(thread.coroutine_stack, pointer) ? thread.coroutine_stack : thread.stack;
    return (struct target_thread){.memory = &own_target_memory,
                                  .registers = origin->registers,
                                  .stack = {pointer, range_holds(stack, pointer) ? stack.end : pointer},
                                  .readable_stack_end = readable_stack_end,
                                  .is_allocating = origin->is_allocating};
}
