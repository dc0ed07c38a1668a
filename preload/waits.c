#include "waits.h"

#include "binding/redirect.h"
#include "handler/context_x86_64.h"
#include "handler/pool.h"
#include "handler/sample.h"
#include "process.h"
#include "signal_stack.h"

#include <sys/resource.h>

#pragma weak tickprof_waits_start

static const struct waits_guest *guest;

static bool identify(struct wire_wait_head *head) {
    if (thread.tid <= 0 || self.verdict != WIRE_SAMPLED || !pool_is_collecting() || state_is_borrowed())
        return false;
    head->owner = process_new_id();
    head->process_id = self.ticket.process_id;
    head->tid = thread.tid;
    return true;
}

static uint64_t thread_cpu_ns(void) { return state_cpu_ns(CLOCK_THREAD_CPUTIME_ID); }

static uint64_t times_blocked(void) {
    struct rusage usage = {.ru_nvcsw = -1};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_nvcsw;
}

struct capture {
    gregset_t registers;
    stack_t signal_stack; // The one that the handler of a tick would find itself on.
    const struct wire_wait_sum *sum;
};

static size_t send_capture(const ucontext_t *unused, void *pointer, size_t size) {
    (void)unused, (void)size;
    const struct capture *capture = pointer;
    ucontext_t context;
    context.uc_stack = capture->signal_stack;
    context.uc_mcontext.fpregs = NULL;
    bytes_copy(context.uc_mcontext.gregs, capture->registers, sizeof capture->registers);
    return sample_send_wait(capture->sum, &context);
}

// As for a tick: with every signal blocked, and on our signal stack, since the thread's may be nearly full.
// A thread that was made without libc shares another's state, and must not use that one's stack.
static bool send_stack(const struct wire_wait_sum *sum) {
    uint64_t all = UINT64_MAX, mask;
    if (!thread.signal_stack || !pool_is_collecting() || SYS(gettid, 0) != thread.tid ||
        SYS(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask) != 0)
        return false;
    struct capture capture = {.signal_stack = {.ss_sp = thread.signal_stack, .ss_size = SIGNAL_STACK_SIZE},
                              .sum = sum};
    context_capture(capture.registers);
    struct range ours = range_of_stack(&capture.signal_stack);
    bool sent = range_holds(ours, (uintptr_t)&capture)
                    ? send_capture(NULL, &capture, 0)
                    : context_call_on_stack((void *)ours.end, send_capture, NULL, &capture, 0);
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    return sent;
}

static struct waits_host host = {
    WIRE_VERSION,  0,          NULL,       identify,          pool_now_ns,  thread_cpu_ns,
    times_blocked, send_stack, pool_claim, pool_claim_detail, pool_publish, pool_send_gap,
    redirect_add};

void waits_add_hooks(void) {
    redirect_begin_layer();
    if (tickprof_waits_start) guest = tickprof_waits_start(&host);
}

void waits_set_table(struct wire_wait_table *table) {
    host.interval_ns = (uint64_t)self.settings.tick_ns * self.settings.interval_ticks;
    host.table = table;
}

void waits_on_thread_end(void) {
    if (guest) guest->on_thread_end();
}

void waits_on_fork_in_child(void) {
    if (guest) guest->on_fork_in_child();
}

const struct waits_of_itt *waits_for_itt(void) { return guest && host.table ? &guest->itt : NULL; }
