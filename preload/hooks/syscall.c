// syscall(), the way around every other hook. Calls that do not concern us are jumped to, with no frame of
// ours.
#include "arch/jump_hook.h"
#include "hooks/confine.h"
#include "hooks/exec.h"
#include "hooks/hook.h"
#include "hooks/memory.h"
#include "hooks/shielded_calls.h"
#include "hooks/signal_shield.h"
#include "process/forks.h"
#include "process/process.h"
#include "signals/actions.h"
#include "signals/mask.h"
#include "signals/spare.h"
#include "transport/attach.h"

#include <linux/sched.h>
#include <sched.h>
#include <unistd.h>

// The number comes first, as in syscall().
typedef long syscall_hook(long number, long a, long b, long c, long d, long e, long f);

static long on_fork(long number, long a, long b, long c, long d, long e, long f) {
    forks_before();
    long pid = NEXT(syscall)(number, a, b, c, d, e, f);
    if (pid)
        forks_after_in_parent(pid);
    else
        forks_after_in_child();
    return pid;
}

// Unlike libc's wrapper, this can block the two signals that libc keeps for itself.
static long change_mask(int how, const uint64_t *set, uint64_t *old) {
    uint64_t seen = mask_as_seen(mask_read_real());
    if (set)
        mask_change_for_program(SIG_SETMASK, mask_prepare(how == SIG_BLOCK     ? seen | *set
                                                          : how == SIG_UNBLOCK ? seen & ~*set
                                                                               : *set));
    if (old) *old = seen;
    return 0;
}

// libc refuses this, but a loop that resets every signal by system call gets here.
static long on_spare_action(long number, long a, long b, long c, long d, long e, long f) {
    spare_leave();
    long result = NEXT(syscall)(number, a, b, c, d, e, f);
    spare_retake_signal();
    return result;
}

static void *pass_on(long number, long a, long b, long c, long d) {
    void *shielded = shielded_calls_for_syscall(number, (long[]){a, b, c, d});
    return shielded ? shielded : next_functions[NEXT_syscall];
}

static long word_at(long address) {
    return address && !sys_is_bad_pointer((void *)address) ? *(long *)address : 0;
}

// The relay and a tick need the mask of the wait that a signal ends.
static long on_masked_wait(long number, long a, long b, long c, long d, long e, long f) {
    long mask = number == SYS_rt_sigsuspend ? a
                : number == SYS_ppoll       ? d
                : number == SYS_pselect6    ? word_at(f)
                                            : e;
    thread.masked_call =
        (struct masked_call){(uint64_t)word_at(mask), (uintptr_t)mask, (uintptr_t)__builtin_frame_address(0)};
    long result = ((syscall_hook *)pass_on(number, a, b, c, d))(number, a, b, c, d, e, f);
    thread.masked_call.address = 0;
    return result;
}

// Its symbol names the function that it stands in for: see wire/own_code.h.
static syscall_hook on_known_call __asm__("syscall.known");
static long on_known_call(long number, long a, long b, long c, long d, long e, long f) {
    switch (number) {
    case SYS_execve: return hooks_execve((const char *)a, (char *const *)b, (char *const *)c);
    case SYS_execveat:
        return hooks_execveat((int)a, (const char *)b, (char *const *)c, (char *const *)d, (int)e);
    case SYS_rt_sigaction: return actions_change_raw((int)a, (const void *)b, (void *)c);
    case SYS_rt_sigprocmask: return change_mask((int)a, (const void *)b, (void *)c);
    case SYS_tgkill: return tgkill((pid_t)a, (pid_t)b, (int)c);
    case SYS_setns: return setns((int)a, (int)b);
    case SYS_sigaltstack: return sigaltstack((const void *)a, (void *)b);
    default: {
        long result = NEXT(syscall)(number, a, b, c, d, e, f);
        if (result == 0) attach_follow_user();
        return result;
    }
    }
}

static bool clone_is_fork(uint64_t flags, uint64_t stack) {
    return !(flags & (CLONE_VM | CLONE_SETTLS)) && !stack;
}

static bool clone3_is_fork(const struct clone_args *arguments, size_t size) {
    return arguments && size >= CLONE_ARGS_SIZE_VER0 && !sys_is_bad_pointer(arguments) &&
           !sys_is_bad_pointer(&arguments->stack) && !(arguments->flags & CLONE_CLEAR_SIGHAND) &&
           clone_is_fork(arguments->flags, arguments->stack);
}

// Libraries call these two with bad arguments to test an address.
static bool has_plain_signal_arguments(long given, long old, long set_size) {
    return self.owns_signals && set_size == sizeof(uint64_t) && !sys_is_refused(SYS_rt_sigprocmask) &&
           !sys_is_bad_pointer((void *)given) && !sys_is_bad_pointer((void *)old);
}

static syscall_hook *hook_for(long number, long a, long b, long c, long d) {
    switch (number) {
    case ARCH_SYS_FORK: return on_fork;
    case SYS_clone: return clone_is_fork((uint64_t)a, (uint64_t)b) ? on_fork : NULL;
    case SYS_clone3: return clone3_is_fork((const void *)a, (size_t)b) ? on_fork : NULL;
    case SYS_rt_sigaction:
        if (!has_plain_signal_arguments(b, c, d)) return NULL;
        if (b && (int)a == SPARE_SIGNAL && !state_is_borrowed()) return on_spare_action;
        return actions_concern((int)a) ? on_known_call : NULL;
    case SYS_rt_sigprocmask:
        return (unsigned)a <= SIG_SETMASK && has_plain_signal_arguments(b, c, d) ? on_known_call : NULL;
    case SYS_execve:
    case SYS_execveat:
    case SYS_setns:
    case SYS_sigaltstack:
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid: return on_known_call;
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_madvise: return hooks_memory_syscall;
    case SYS_exit_group: process_send_exit((int)a); return NULL;
    case SYS_tgkill: return (int)c == SIGPROF ? on_known_call : NULL;
    case SYS_rt_sigsuspend:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return on_masked_wait;
    case ARCH_SYS_SIGNALFD:
    case SYS_signalfd4: hooks_note_signalfd((const void *)b); return NULL;
    case SYS_setrlimit: hooks_note_limit(a, (const void *)b); return NULL;
    case SYS_prlimit64: hooks_note_limit(b, (const void *)c); return NULL;
    case SYS_prctl: hooks_note_prctl((int)a, b, c); return NULL;
    case SYS_seccomp: hooks_note_seccomp((unsigned)a, (unsigned)b, (const void *)c); return NULL;
    default: return NULL;
    }
}

void *choose_syscall(long number, long a, long b, long c, long d) {
    syscall_hook *hook = hook_for(number, a, b, c, d);
    return hook ? (void *)hook : pass_on(number, a, b, c, d);
}
JUMP_HOOK(syscall);
