#include "sources/ptrace/thread_choice.h"

#include "common/arch/syscall.h"

#include <ctype.h>

enum { MOST_LOOKED_AT = 64 };

enum bother {
    BOTHER_NONE,    // A wait that the kernel takes up again exactly.
    BOTHER_UNKNOWN, // It runs, and may be anywhere.
    BOTHER_TIMEOUT, // A wait whose timeout would begin again.
    BOTHER_MOST,    // Above all a transfer, which would have to be completed.
};

void thread_choice_list(pid_t pid, pid_list *tids, pid_list *workers) {
    pid_list all = {0};
    proc_list(pid, &all);
    VECTOR_EACH (tid, &all) {
        struct proc_stat status;
        if (!proc_read_stat(pid, *tid, &status) || status.letter == 'Z' || status.letter == 'X') continue;
        pid_list *list = status.flags & PROC_IS_IO_WORKER ? workers : tids;
        VECTOR_PUSH(list, *tid);
    }
    VECTOR_FREE(&all);
}

static enum bother bother_of(pid_t pid, pid_t tid) {
    char text[32];
    proc_read(pid, tid, "syscall", text, sizeof text);
    if (!isdigit((unsigned char)*text)) return BOTHER_UNKNOWN;
    switch (strtol(text, NULL, 10)) {
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid: return BOTHER_NONE;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_rt_sigtimedwait: return BOTHER_TIMEOUT;
    default: break;
    }
    const long old_waits[] = {ARCH_SYS_OLD_WAITS};
    for (size_t index = 0; index < sizeof old_waits / sizeof *old_waits; index++)
        if (old_waits[index] == strtol(text, NULL, 10)) return BOTHER_TIMEOUT;
    return BOTHER_MOST;
}

pid_t thread_choice_pick(pid_t pid, const pid_list *tids) {
    pid_t best = tids->count ? tids->items[0] : 0;
    enum bother least = BOTHER_MOST;
    for (size_t index = 0;
         tids->count > 1 && index < tids->count && index < MOST_LOOKED_AT && least != BOTHER_NONE; index++) {
        enum bother bother = bother_of(pid, tids->items[index]);
        if (bother < least) best = tids->items[index], least = bother;
    }
    return best;
}
