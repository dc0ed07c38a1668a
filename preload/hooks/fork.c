// The ways to fork and to end. vfork needs no hook: its child may only exec or exit.
#include "hooks/hook.h"
#include "hooks/shell.h"
#include "process/forks.h"
#include "process/process.h"

#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

HOOK pid_t fork(void) {
    pid_t pid = NEXT(fork)();
    if (pid)
        forks_name_child(pid);
    else
        hooks_reset_shell_state();
    return pid;
}

HOOK pid_t _Fork(void) {
    forks_before();
    pid_t pid = NEXT(_Fork)();
    if (pid)
        forks_after_in_parent(pid);
    else
        forks_after_in_child();
    return pid;
}

struct clone_call {
    int (*routine)(void *);
    void *argument;
};

static int begin_clone(void *pointer) {
    const struct clone_call *call = pointer;
    forks_after_in_child();
    int code = call->routine(call->argument);
    process_send_exit(code);
    return code;
}

HOOK int clone(int (*routine)(void *), void *stack, int flags, void *argument, ...) {
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *), *child_tid = va_arg(rest, void *);
    va_end(rest);
    if (!routine || (flags & (CLONE_VM | CLONE_SETTLS)))
        return NEXT(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);

    forks_before();
    struct clone_call call = {routine, argument};
    int pid = NEXT(clone)(begin_clone, stack, flags, &call, parent_tid, tls, child_tid);
    forks_after_in_parent(pid);
    return pid;
}

HOOK void _exit(int code) {
    process_send_exit(code);
    NEXT(_exit)(code);
    __builtin_unreachable();
}
