#include "placed/transfer.h"

#include "signals/restart.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum {
    MEMORY_DEVICES = 1,
    MAX_TRANSFER = 0x7ffff000
}; // /dev/zero and its kin; the most that one call moves.

struct rest_of_vector {
    struct msghdr message;
    struct iovec parts[IOV_MAX];
};

static struct stat status_of(long descriptor) {
    struct stat status = {0};
    SYS(fstat, descriptor, &status);
    return status;
}

static bool is_blocking(long descriptor) {
    long flags = SYS(fcntl, descriptor, F_GETFL);
    return flags >= 0 && !(flags & O_NONBLOCK);
}

// No signal cuts a write to a file short, and a second one past `ulimit -f` would kill.
static bool takes_all(long descriptor) {
    mode_t mode = status_of(descriptor).st_mode;
    return (S_ISFIFO(mode) || S_ISSOCK(mode) || S_ISCHR(mode)) && is_blocking(descriptor);
}

static bool gives_all(long descriptor) {
    struct stat status = status_of(descriptor);
    return S_ISCHR(status.st_mode) && status.st_rdev >> 8 == MEMORY_DEVICES;
}

static bool receives_all(long descriptor, long flags) {
    int type = 0;
    SYS(getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT | MSG_OOB)) == MSG_WAITALL &&
           type == SOCK_STREAM && is_blocking(descriptor);
}

static bool shorten(long *size, long done) { return (size_t)*size > (size_t)done && (*size -= done, true); }

static bool advance(long *buffer_and_size, long done) {
    buffer_and_size[0] += done;
    return shorten(&buffer_and_size[1], done);
}

// The call has just read the vector, so it is there.
static struct rest_of_vector *rest_of(struct placed_thread *own, const struct iovec *parts, size_t count,
                                      size_t done) {
    for (; count && parts->iov_len <= done; parts++, count--) done -= parts->iov_len;
    if (!count || count > IOV_MAX) return NULL;
    long memory = own->transfer_memory ? (long)own->transfer_memory
                                       : SYS(mmap, NULL, sizeof(struct rest_of_vector),
                                             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0) return NULL;
    struct rest_of_vector *rest = own->transfer_memory = (void *)memory;
    bytes_copy(rest->parts, parts, count * sizeof *parts);
    rest->parts[0] = (struct iovec){(char *)parts->iov_base + done, parts->iov_len - done};
    rest->message = (struct msghdr){.msg_iov = rest->parts, .msg_iovlen = count};
    return rest;
}

static bool advance_vector(struct placed_thread *own, long *arguments, long done) {
    struct rest_of_vector *rest =
        rest_of(own, (const struct iovec *)arguments[1], (uint32_t)arguments[2], (size_t)done);
    if (!rest) return false;
    arguments[1] = (long)rest->parts;
    arguments[2] = (long)rest->message.msg_iovlen;
    return true;
}

// The address and the control data have gone with the first part. A reader that has got some control data was
// stopped by that, and one that waits for some would lose it.
static bool advance_message(struct placed_thread *own, long *arguments, long done, bool is_reading) {
    const struct msghdr *message = (const struct msghdr *)arguments[1];
    if (is_reading && message->msg_control) return false;
    struct rest_of_vector *rest = rest_of(own, message->msg_iov, message->msg_iovlen, (size_t)done);
    if (rest) arguments[1] = (long)&rest->message;
    return rest;
}

static bool prepare_rest(struct placed_thread *own, long number, long *arguments, long done) {
    long first = arguments[0];
    switch (number) {
    case SYS_getrandom: return advance(arguments, done);
    case SYS_read:
    case SYS_pread64: return advance(arguments + 1, done) && gives_all(first);
    case SYS_readv: return gives_all(first) && advance_vector(own, arguments, done);
    case SYS_recvfrom: return advance(arguments + 1, done) && receives_all(first, arguments[3]);
    case SYS_recvmsg: return receives_all(first, arguments[2]) && advance_message(own, arguments, done, true);
    case SYS_write: return advance(arguments + 1, done) && takes_all(first);
    case SYS_writev: return takes_all(first) && advance_vector(own, arguments, done);
    case SYS_sendto:
        return !(arguments[3] & (MSG_DONTWAIT | MSG_FASTOPEN)) && advance(arguments + 1, done) &&
               takes_all(first);
    case SYS_sendmsg:
        return !(arguments[2] & (MSG_DONTWAIT | MSG_FASTOPEN)) && takes_all(first) &&
               advance_message(own, arguments, done, false);
    case SYS_sendfile: // The kernel has moved the offset.
        return shorten(&arguments[3], done) && !S_ISFIFO(status_of(first).st_mode) && is_blocking(first);
    default: return false;
    }
}

void transfer_complete(struct placed_thread *own, ucontext_t *context, long number) {
    struct call rest = syscall_site_read(context);
    if (rest.result > 0 && rest.result < MAX_TRANSFER &&
        prepare_rest(own, number, rest.arguments, rest.result))
        restart_continue(context, &rest, number);
}

void transfer_free_memory(struct placed_thread *placed) {
    if (placed->transfer_memory) SYS(munmap, placed->transfer_memory, sizeof(struct rest_of_vector));
}
