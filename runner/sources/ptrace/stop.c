#include "sources/ptrace/stop.h"

#include "base/memory.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FOREIGN_STACK_BYTES = 64 * 1024, MAX_STACK_BYTES = 8 * 1024 * 1024 };

static uint64_t stack_end_of(int memory, const struct user_regs_struct *registers, uint64_t stack_pointer,
                             uint64_t main_stack_end) {
    if (main_stack_end - stack_pointer < MAX_STACK_BYTES) return main_stack_end + sizeof(uint64_t);
    uint64_t descriptor = registers_thread_descriptor(registers, memory);
    return descriptor - stack_pointer < MAX_STACK_BYTES ? descriptor : stack_pointer + FOREIGN_STACK_BYTES;
}

struct stop_copy *stop_copy_thread(pid_t tid, const struct user_regs_struct *registers,
                                   uint64_t main_stack_end) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    struct stop_copy head;
    registers_to_dwarf(registers, head.registers);
    uint64_t stack_pointer = head.registers[ARCH_REGISTER_SP], start = stack_pointer - ARCH_RED_ZONE_BYTES;
    uint64_t end = stack_end_of(memory, registers, stack_pointer, main_stack_end);

    struct stop_copy *copy = memory_resize(NULL, sizeof *copy + (end - start), 1);
    uint8_t *bytes = (uint8_t *)(copy + 1);
    ssize_t copied = pread(memory, bytes, end - start, (off_t)start);
    if (copied <= 0) { // The red zone may be past the stack's mapping.
        start = stack_pointer;
        copied = pread(memory, bytes, end - start, (off_t)start);
    }
    if (memory >= 0) close(memory);
    uint64_t size = (uint64_t)MAX(copied, 0) / sizeof(uint64_t) * sizeof(uint64_t);
    head.stack = (struct stack_window){size ? start : 0, size, bytes};
    *copy = head;
    return copy;
}

// If a signal of the program's came first, the stop is for that, and it must be passed on.
bool stop_release(pid_t tid, int wait_status, const struct user_regs_struct *registers) {
    registers_undo_interruption(tid, registers);
    bool is_for_signal = wait_status >> 16 == 0;
    return ptrace(PTRACE_DETACH, tid, NULL, (long)(is_for_signal ? WSTOPSIG(wait_status) : 0)) == 0;
}
