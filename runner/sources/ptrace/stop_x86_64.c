#include "sources/ptrace/stop.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    RED_ZONE = 128,
    CODE_SEGMENT_64 = 0x33,
    CLOSE_32 = 6,
    RESTART_UNLESS_HANDLED = 514, // The kernel's ERESTARTNOHAND.
    FOREIGN_STACK_SIZE = 64 * 1024,
    MAX_STACK_SIZE = 8 * 1024 * 1024,
};

bool stop_read_registers(pid_t tid, struct user_regs_struct *registers) {
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

bool stop_is_64_bit(const struct user_regs_struct *registers) { return registers->cs == CODE_SEGMENT_64; }

bool stop_follows_wait(const struct user_regs_struct *registers) {
    enum { EPOLL_PWAIT2 = 441 };
    static const long waits[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_epoll_wait,      SYS_epoll_pwait,    EPOLL_PWAIT2, SYS_poll,
        SYS_ppoll,     SYS_select,          SYS_pselect6,        SYS_futex,          SYS_wait4,    SYS_waitid,
        SYS_pause,     SYS_rt_sigsuspend,   SYS_rt_sigtimedwait, SYS_restart_syscall};
    for (size_t index = 0; index < COUNT_OF(waits); index++)
        if ((long)registers->orig_rax == waits[index]) return true;
    return false;
}

// libc keeps a thread's descriptor, which starts with its own address, at the end of its stack.
static uint64_t stack_end_of(int memory, const struct user_regs_struct *registers, uint64_t main_stack_end) {
    uint64_t descriptor = registers->fs_base, first_word = 0;
    if (main_stack_end - registers->rsp < MAX_STACK_SIZE) return main_stack_end + sizeof(uint64_t);
    bool is_own = descriptor - registers->rsp < MAX_STACK_SIZE &&
                  pread(memory, &first_word, sizeof first_word, (off_t)descriptor) > 0 &&
                  first_word == descriptor;
    return is_own ? descriptor : registers->rsp + FOREIGN_STACK_SIZE;
}

struct wire_sample *stop_take_sample(pid_t tid, const struct user_regs_struct *registers,
                                     uint64_t main_stack_end) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t start = registers->rsp - RED_ZONE,
             size = stack_end_of(memory, registers, main_stack_end) - start;
    const struct user_regs_struct *r = registers;
    struct head {
        struct wire_sample sample;
        struct wire_section registers_section;
        uint64_t registers[WIRE_REGISTER_COUNT];
        struct wire_section stack_section;
    } *head = memory_resize(NULL, sizeof *head + wire_padded(size), 1);
    ssize_t copied = pread(memory, head + 1, size, (off_t)start);
    if (copied <= 0) copied = pread(memory, head + 1, size - RED_ZONE, (off_t)(start += RED_ZONE));
    size = (uint64_t)MAX(copied, 0) / sizeof(uint64_t) * sizeof(uint64_t);
    if (memory >= 0) close(memory);
    *head =
        (struct head){{.record = {.size = (uint32_t)(sizeof *head + size), .type = WIRE_SAMPLE, .tid = tid},
                       .section_count = 2,
                       .metric = WIRE_METRIC_cpu},
                      {WIRE_SECTION_REGISTERS, sizeof head->registers, 0},
                      {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi, r->rbp, r->rsp, r->r8, r->r9, r->r10,
                       r->r11, r->r12, r->r13, r->r14, r->r15, r->rip},
                      {WIRE_SECTION_STACK, (uint32_t)size, size ? start : 0}};
    return &head->sample;
}

// A running thread may be on its way into a wait. Most calls restart after a stop by themselves, but
// epoll_wait and its like fail with EINTR. They get the code that restarts them unless a handler of the
// program's runs. close has done its work in any case.
static void undo_interruption(pid_t tid, const struct user_regs_struct *registers) {
    long call = (long)registers->orig_rax;
    bool is_64_bit = stop_is_64_bit(registers);
    long result = is_64_bit ? (long)registers->rax : (int32_t)registers->rax;
    if ((int32_t)call < 0 || result != -EINTR || call == (is_64_bit ? SYS_close : CLOSE_32)) return;
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-RESTART_UNLESS_HANDLED);
}

// If a signal of the program's came first, the stop is for that, and it must be passed on.
bool stop_release(pid_t tid, int wait_status, const struct user_regs_struct *registers) {
    undo_interruption(tid, registers);
    bool is_for_signal = wait_status >> 16 == 0;
    return ptrace(PTRACE_DETACH, tid, NULL, (long)(is_for_signal ? WSTOPSIG(wait_status) : 0)) == 0;
}
