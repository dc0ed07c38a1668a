#include "hooks/shielded_calls.h"

#include "binding/redirect.h"
#include "signals/shield.h"

// Those that can fail with EINTR or stop short despite SA_RESTART. stdio and the functions of pthreads go on
// by themselves. No aliases are needed.
// clang-format off
static const char calls[][20] = {
    "read", "__read_chk", "readv", "pread", "__pread_chk", "__pread64_chk", "preadv", "preadv2", "getrandom",
    "write", "writev", "pwrite", "pwritev", "pwritev2",
    "recv", "__recv_chk", "recvfrom", "__recvfrom_chk", "recvmsg", "recvmmsg",
    "send", "sendto", "sendmsg", "sendmmsg", "accept", "accept4", "connect",
    "sendfile", "splice", "vmsplice", "tee", "copy_file_range", "fallocate", "posix_fallocate",
    "posix_fallocate64", "fallocate64", "ioctl", "tcdrain",
    "sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "pause", "sigsuspend", "sigtimedwait",
    "poll", "__poll_chk", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait", "epoll_pwait2",
    "sem_wait", "sem_timedwait", "sem_clockwait", "aio_suspend", "gai_suspend",
    "semop", "semtimedop", "msgrcv", "msgsnd", "mq_receive", "mq_timedreceive", "mq_send", "mq_timedsend"};
// clang-format on

static void *shielded_syscall;

void shielded_calls_add(void) {
    redirect_begin_layer();
    for (size_t index = 0; index < COUNT_OF(calls); index++) {
        void *function = redirect_find_in_libc(calls[index]);
        if (function) redirect_add(calls[index], shield_wrap(function));
    }
    shielded_syscall = shield_wrap_syscall(redirect_find_in_libc("syscall"));
}

void *shielded_calls_for_syscall(long number, const long *arguments) {
    return shielded_syscall && shield_covers(number, arguments) ? shielded_syscall : NULL;
}
