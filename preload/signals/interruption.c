#include "signals/interruption.h"

#include "base/state.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { MAX_BYTES_BELOW_HOOK = 1024 };

static bool read_word(long address, uint64_t *word) {
    if (!sys_is_readable((uintptr_t)address, sizeof *word)) return false;
    bytes_copy(word, (const void *)address, sizeof *word);
    return true;
}

// The note can be stale, and unused registers hold old addresses. So the call must also come from just below
// the hook's frame.
static bool is_noted_call(const struct call *call) {
    const long *arguments = call->arguments, noted = (long)thread.masked_call.address;
    uint64_t behind_last = 0, mask = 0;
    return thread.masked_call.frame - call->stack_pointer < MAX_BYTES_BELOW_HOOK && read_word(noted, &mask) &&
           mask == thread.masked_call.mask &&
           (arguments[0] == noted || arguments[3] == noted || arguments[4] == noted ||
            (read_word(arguments[5], &behind_last) && (long)behind_last == noted));
}

// Each such call is told the size of its mask. Those with more arguments come first, since a later register
// may be left over from an earlier call.
static bool has_mask_argument(const long *arguments, uint64_t *mask) {
    const long size = sizeof *mask;
    uint64_t pair_size = 0;
    if (read_word(arguments[5] + size, &pair_size) && (long)pair_size == size)
        return read_word(arguments[5], mask) && read_word((long)*mask, mask);
    int index = arguments[5] == size ? 4 : arguments[4] == size ? 3 : arguments[1] == size ? 0 : -1;
    return index >= 0 && read_word(arguments[index], mask);
}

bool interruption_find_mask(long number, const struct call *ended, uint64_t *mask) {
    const long *arguments = ended->arguments;
    switch (number) {
    case SYS_rt_sigsuspend: return read_word(arguments[0], mask);
    case SYS_ppoll: return read_word(arguments[3], mask);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2: return read_word(arguments[4], mask);
    case SYS_pselect6:
    case SYS_io_pgetevents: return read_word(arguments[5], mask) && read_word((long)*mask, mask);
    case -1: // As in syscall(), and in all waits of newer libcs.
        if (IS_PLACED) return has_mask_argument(arguments, mask);
        *mask = thread.masked_call.mask;
        return is_noted_call(ended);
    default: return false;
    }
}

static bool is_blocking(long descriptor) {
    long flags = SYS(fcntl, descriptor, F_GETFL);
    return flags >= 0 && !(flags & O_NONBLOCK);
}

// A regular file is always ready. EINTR from the poll also means that nothing was.
static bool waits_for(long descriptor, short event) {
    struct pollfd polled = {.fd = (int)descriptor, .events = event};
    long ready = SYS(ppoll, &polled, 1, &(struct timespec){0});
    return (ready == 0 || ready == -EINTR) && is_blocking(descriptor);
}

static bool is_fifo(long directory, long path) {
    struct stat status = {0};
    return SYS(newfstatat, directory, path, &status) == 0 && S_ISFIFO(status.st_mode);
}

static bool waits_for_child(long type, long id, long options) {
    siginfo_t child = {0};
    return !(options & WNOHANG) && SYS(waitid, type, id, &child, options | WNOHANG | WNOWAIT) == 0 &&
           !child.si_pid;
}

static bool waits_for_pid(int pid, long options) {
    if (pid == -1) return waits_for_child(P_ALL, 0, options | WEXITED);
    if (pid > 0) return waits_for_child(P_PID, pid, options | WEXITED);
    return waits_for_child(P_PGID, pid ? -(long)pid : SYS(getpgid, 0), options | WEXITED);
}

// A lock that is free is taken here, which the call itself then does again to no effect.
static bool waits_for_file_lock(long descriptor, int command, long lock) {
    if (command != F_SETLKW && command != F_OFD_SETLKW) return false;
    return SYS(fcntl, descriptor, command == F_SETLKW ? F_SETLK : F_OFD_SETLK, lock) == -EAGAIN;
}

bool interruption_ends_call(long number, const long *arguments) {
    long first = arguments[0];
    int command = (int)arguments[1];
    switch (number) {
    case SYS_read:
    case SYS_readv: return arguments[2] && waits_for(first, POLLIN);
    case SYS_accept:
    case SYS_accept4:
    case SYS_mq_timedreceive: return waits_for(first, POLLIN);
    case SYS_write:
    case SYS_writev: return arguments[2] && waits_for(first, POLLOUT);
    case SYS_sendfile:
    case SYS_connect:
    case SYS_mq_timedsend: return waits_for(first, POLLOUT);
    case SYS_recvmsg: return !(arguments[2] & (MSG_DONTWAIT | MSG_ERRQUEUE)) && waits_for(first, POLLIN);
    case SYS_recvfrom:
    case SYS_recvmmsg: return !(arguments[3] & (MSG_DONTWAIT | MSG_ERRQUEUE)) && waits_for(first, POLLIN);
    case SYS_sendmsg: return !(arguments[2] & MSG_DONTWAIT) && waits_for(first, POLLOUT);
    case SYS_sendto:
    case SYS_sendmmsg: return !(arguments[3] & MSG_DONTWAIT) && waits_for(first, POLLOUT);
    case SYS_splice:
        return !(arguments[5] & SPLICE_F_NONBLOCK) &&
               (waits_for(first, POLLIN) || waits_for(arguments[2], POLLOUT));
    case SYS_openat: return !(arguments[2] & (O_RDWR | O_NONBLOCK | O_PATH)) && is_fifo(first, arguments[1]);
    case SYS_wait4: return waits_for_pid((int)first, arguments[2]);
    case SYS_waitid: return waits_for_child(first, arguments[1], arguments[3]);
    case SYS_flock: return !(command & LOCK_NB) && SYS(flock, first, command | LOCK_NB) == -EAGAIN;
    case SYS_fcntl: return waits_for_file_lock(first, command, arguments[2]);
    case SYS_futex: // Its callers cannot know whether it will sleep.
        return (command & FUTEX_CMD_MASK) == FUTEX_WAIT || (command & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
    default: return false;
    }
}
