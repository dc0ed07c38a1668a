#include "signals/ring_wait.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

#include <fcntl.h>

enum { RING, TO_SUBMIT, MIN_COMPLETE, FLAGS, ARGUMENT, ARGUMENT_SIZE };

// As in linux/io_uring.h, which is older than the kernel on many machines.
enum { GET_EVENTS = 1 << 0, REGISTERED_RING = 1 << 4, ALL_FLAGS = (1 << 12) - 1, MAX_COMPLETIONS = 65536 };

bool ring_wait_may_have_ended_early(const struct call *call) {
    uint32_t flags = (uint32_t)call->arguments[FLAGS], wanted = (uint32_t)call->arguments[MIN_COMPLETE];
    uint32_t to_submit = (uint32_t)call->arguments[TO_SUBMIT];
    if (!(flags & GET_EVENTS) || flags > ALL_FLAGS || !wanted || wanted > MAX_COMPLETIONS ||
        to_submit > MAX_COMPLETIONS)
        return false;
    return call->result == -EINTR ? !to_submit : call->result == to_submit && (to_submit || wanted > 1);
}

// Without the code, the ring is asked for nothing: that fails for any other descriptor.
static bool is_ring_call(const struct call *call) {
    long number = syscall_site_number(call->pc);
    if (number >= 0) return number == SYS_io_uring_enter;
    return SYS(io_uring_enter, call->arguments[RING], 0, 0, call->arguments[FLAGS] & REGISTERED_RING) == 0;
}

// A timeout request ends a wait however few completions there are, and shows in /proc as one with -ETIME.
static bool may_have_timed_out(const struct call *call) {
    char text[4096];
    text_append_decimal(text_append(text, "/proc/thread-self/fdinfo/"), (uint32_t)call->arguments[RING]);
    long descriptor =
        call->arguments[FLAGS] & REGISTERED_RING ? -1 : SYS(openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return true;
    bool lists_completions = false, has_timeout = false;
    long size = 0;
    for (size_t kept = 0;
         !has_timeout && (size = SYS(read, descriptor, text + kept, sizeof text - 1 - kept)) > 0;) {
        size_t end = kept + (size_t)size;
        text[end] = '\0';
        for (const char *rest = text; *rest; rest++) {
            lists_completions |= text_after(rest, "CQEs:") != NULL;
            has_timeout |= text_after(rest, "res:-62") != NULL;
        }
        kept = end < 8 ? end : 8; // A word may span two reads.
        bytes_copy(text, text + end - kept, kept);
    }
    SYS(close, descriptor);
    return has_timeout || size < 0 || !lists_completions;
}

bool ring_wait_prepare(struct call *call) {
    if (!is_ring_call(call)) return false;
    call->arguments[TO_SUBMIT] = 0;
    if (call->result >= 0 && (uint32_t)call->arguments[MIN_COMPLETE] > 1 && may_have_timed_out(call))
        call->arguments[MIN_COMPLETE] = 1;
    return true;
}
