#include "hooks/wait.h"

#include "hooks/hook.h"
#include "process/process.h"
#include "transport/pool.h"

#include <pthread.h>
#include <sys/wait.h>

pid_t hooks_wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    int own_status;
    struct rusage own_usage;
    if (!status) status = &own_status;
    if (!usage) usage = &own_usage;
    pid_t child = NEXT(wait4)(pid, status, options, usage);
    if (child > 0) process_send_reaped(child, *status, usage);
    return child;
}

HOOK pid_t wait(int *status) { return hooks_wait4(-1, status, 0, NULL); }

HOOK pid_t waitpid(pid_t pid, int *status, int options) { return hooks_wait4(pid, status, options, NULL); }

HOOK pid_t wait3(int *status, int options, struct rusage *usage) {
    return hooks_wait4(-1, status, options, usage);
}

HOOK pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage) {
    return hooks_wait4(pid, status, options, usage);
}

// Only the system call gives the usage. It is a cancellation point in the same way as libc's.
HOOK int waitid(idtype_t type, id_t id, siginfo_t *info, int options) {
    if (!info || (options & WNOWAIT) || !pool_is_collecting()) return NEXT(waitid)(type, id, info, options);
    struct rusage usage = {0};
    int cancel_type;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &cancel_type); // NOLINT(cert-pos47-c)
    long result = sys_for_program(SYS_waitid, type, id, (long)info, options, (long)&usage);
    pthread_setcanceltype(cancel_type, NULL);
    if (result < 0) {
        errno = (int)-result;
        return -1;
    }
    process_send_waited(info, &usage);
    return 0;
}
