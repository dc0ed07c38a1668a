#include "sources/ptrace/arch/registers.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    CODE_SEGMENT_64 = 0x33,
    CLOSE_32 = 6,
    RESTART_UNLESS_HANDLED = 514, // The kernel's ERESTARTNOHAND.
};

bool registers_read(pid_t tid, struct user_regs_struct *registers) {
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

bool registers_are_64_bit(const struct user_regs_struct *registers) {
    return registers->cs == CODE_SEGMENT_64;
}

bool registers_follow_wait(const struct user_regs_struct *registers) {
    enum { EPOLL_PWAIT2 = 441 };
    static const long waits[] = {
        SYS_nanosleep, SYS_clock_nanosleep, SYS_epoll_wait,      SYS_epoll_pwait,    EPOLL_PWAIT2, SYS_poll,
        SYS_ppoll,     SYS_select,          SYS_pselect6,        SYS_futex,          SYS_wait4,    SYS_waitid,
        SYS_pause,     SYS_rt_sigsuspend,   SYS_rt_sigtimedwait, SYS_restart_syscall};
    for (size_t index = 0; index < COUNT_OF(waits); index++)
        if ((long)registers->orig_rax == waits[index]) return true;
    return false;
}

void registers_to_dwarf(const struct user_regs_struct *registers, uint64_t words[ARCH_REGISTER_COUNT]) {
    const struct user_regs_struct *r = registers;
    const uint64_t ordered[ARCH_REGISTER_COUNT] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                                   r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                                                   r->r12, r->r13, r->r14, r->r15, r->rip};
    memcpy(words, ordered, sizeof ordered);
}

// A descriptor starts with its own address. Go, for one, points %fs at other data.
uint64_t registers_thread_descriptor(const struct user_regs_struct *registers, int memory) {
    uint64_t first_word = 0;
    bool is_read = pread(memory, &first_word, sizeof first_word, (off_t)registers->fs_base) > 0;
    return is_read && first_word == registers->fs_base ? first_word : 0;
}

// A running thread may be on its way into a wait. Most calls restart after a stop by themselves, but
// epoll_wait and its like fail with EINTR. They get the code that restarts them unless a handler of the
// program's runs. close has done its work in any case.
void registers_undo_interruption(pid_t tid, const struct user_regs_struct *registers) {
    long call = (long)registers->orig_rax;
    bool is_64_bit = registers_are_64_bit(registers);
    long result = is_64_bit ? (long)registers->rax : (int32_t)registers->rax;
    if ((int32_t)call < 0 || result != -EINTR || call == (is_64_bit ? SYS_close : CLOSE_32)) return;
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), (long)-RESTART_UNLESS_HANDLED);
}
