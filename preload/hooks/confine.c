#include "hooks/confine.h"

#include "common/launch/filter_rules.h"
#include "handler/thread_name.h"
#include "hooks/hook.h"
#include "process/filter.h"
#include "signals/timer.h"
#include "transport/attach.h"
#include "transport/fine_slots.h"
#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static int after_user_change(int result) {
    if (result == 0) attach_follow_user();
    return result;
}

HOOK int setuid(uid_t user) { return after_user_change(NEXT(setuid)(user)); }

HOOK int setreuid(uid_t real, uid_t effective) { return after_user_change(NEXT(setreuid)(real, effective)); }

HOOK int setresuid(uid_t real, uid_t effective, uid_t saved) {
    return after_user_change(NEXT(setresuid)(real, effective, saved));
}

// A fine clock's real-time signals need room in the queue.
void hooks_note_limit(long resource, const void *limit) {
    if ((int)resource == RLIMIT_SIGPENDING && limit) fine_slots_start_over();
}

static int after_limit_change(int resource, int result) {
    if (result == 0 && resource == RLIMIT_AS && pool_is_collecting()) attach_follow_memory_limit();
    return result;
}

HOOK int setrlimit(__rlimit_resource_t resource, const struct rlimit *limit) {
    hooks_note_limit(resource, limit);
    return after_limit_change(resource, NEXT(setrlimit)(resource, limit));
}

HOOK int prlimit(pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit, struct rlimit *old) {
    hooks_note_limit(resource, limit);
    return after_limit_change(resource, NEXT(prlimit)(pid, resource, limit, old));
}

HOOK int setns(int descriptor, int types) {
    int result = NEXT(setns)(descriptor, types);
    if (result == 0) record_clock_align();
    return result;
}

// The pool must neither count against the limit on locked memory nor become resident.
HOOK int mlockall(int flags) {
    bool folded = (flags & MCL_CURRENT) && attach_fold_pool();
    int saved_errno = errno, result = NEXT(mlockall)(flags);
    if (folded) attach_unfold_pool();
    if (folded || result == 0 || errno != ENOMEM) return result;
    attach_leave(WIRE_GAP_MEMORY_LIMIT);
    errno = saved_errno;
    return NEXT(mlockall)(flags);
}

static void note_filter(const struct sock_fprog *filter) {
    if (filter_rules_are_readable(filter)) filter_obey(filter);
}

void hooks_note_seccomp(long operation, long flags, const void *filter) {
    if (operation == SECCOMP_SET_MODE_FILTER) note_filter(filter);
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter) filter_obey(NULL);
}

// While a thread's system calls trap, so would the return from our handler, with SIGSYS blocked.
static void note_syscall_dispatch(bool dispatches) {
    if (dispatches && thread.has_timer && !state_is_borrowed()) {
        timer_stop();
        thread.dispatches_syscalls = true;
        record_send_gap(WIRE_GAP_SECCOMP);
    } else if (!dispatches && thread.dispatches_syscalls) {
        thread.dispatches_syscalls = false;
        timer_start();
    }
}

void hooks_note_prctl(long option, long first, long second) {
    if (option == PR_SET_SYSCALL_USER_DISPATCH) note_syscall_dispatch(first != PR_SYS_DISPATCH_OFF);
    if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_FILTER) note_filter((const void *)second);
    if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_STRICT) filter_obey(NULL);
    if (option == PR_SET_TSC && first == PR_TSC_SIGSEGV) record_clock_use_coarse();
    if (option == PR_SET_NAME && first && self.owns_signals && !sys_is_bad_pointer((const void *)first))
        thread_name_on_rename(thread.tid, (const char *)first);
}

HOOK int prctl(int option, ...) {
    va_list rest;
    va_start(rest, option);
    long first = va_arg(rest, long), second = va_arg(rest, long);
    long third = va_arg(rest, long), fourth = va_arg(rest, long);
    va_end(rest);
    hooks_note_prctl(option, first, second);
    return NEXT(prctl)(option, first, second, third, fourth);
}
