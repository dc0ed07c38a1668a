#include "handler/caller_sample.h"

#include "arch/context.h"
#include "handler/sample.h"
#include "signals/owner.h"
#include "transport/pool.h"

enum { WIPED_BYTES = 32 * 1024 };

struct request {
    struct sample_origin origin;
    enum wire_metric metric;
    int64_t value;
    const void *detail;
    size_t detail_size;
    bool was_sent;
};

static void serve(void *pointer) {
    struct request *request = pointer;
    request->was_sent =
        sample_send(&request->origin, request->metric, request->value, request->detail, request->detail_size);
}

// The caller's registers were saved there, and a heap checker would find the pointers among them.
static void wipe_top(struct range stack) {
    for (volatile uint64_t *word = (uint64_t *)(stack.end - WIPED_BYTES); (uintptr_t)word < stack.end; word++)
        *word = 0;
}

// With every signal blocked, and on our signal stack, since the thread's may be nearly full.
// A thread that was made without libc shares another's state, and must not use that one's stack.
bool caller_sample_send(enum wire_metric metric, int64_t value, const void *detail, size_t detail_size) {
    uint64_t all = UINT64_MAX, mask;
    if (!thread.signal_stack || thread.dispatches_syscalls || !pool_is_collecting() ||
        SYS(gettid, 0) != thread.tid || SYS(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask) != 0)
        return false;
    struct request request = {
        .origin.signal_stack = {.ss_sp = thread.signal_stack, .ss_size = SIGNAL_STACK_SIZE},
        .origin.is_allocating = metric == WIRE_METRIC_allocated,
        .metric = metric,
        .value = value,
        .detail = detail,
        .detail_size = detail_size};
    context_capture_registers(request.origin.registers);
    struct range ours = range_of_stack(&request.origin.signal_stack);
    if (range_holds(ours, (uintptr_t)&request)) {
        serve(&request);
    } else {
        context_call_on_stack((void *)ours.end, serve, &request);
        if (self.has_heap_checker) wipe_top(ours);
    }
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return request.was_sent;
}
