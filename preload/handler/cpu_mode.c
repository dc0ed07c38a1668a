#include "handler/cpu_mode.h"

#include "arch/context.h"
#include "arch/relay_stub.h"

// The calling thread's CPUCLOCK_PROF and CPUCLOCK_VIRT. Unlike its precise clock, they can be read without
// making the scheduler look at the thread.
enum { CLOCK_OF_ALL_TICKS = -4, CLOCK_OF_USER_TICKS = -3 };

// Interrupts, signal delivery and sigreturn leave no trace in the registers. So the clocks are read now and
// then whatever those show, and for a while at every tick once they have had such time.
enum { MAX_UNREAD_PERIODS = 8, WATCHED_TICKS = 256 };

// `owed` is the kernel time that the clocks show beyond that of the samples, in these parts of a period.
enum { PERIOD = 256, MAX_OWED = 16 * PERIOD, MAX_WEIGHED_PERIODS = 1024 };

static const struct verdict {
    enum wire_mode in_kernel, without_clocks;
    int least_owed; // For the kernel to get a tick when both clocks have moved.
} verdicts[] = {
    [CONTEXT_BY_CALL] = {WIRE_MODE_SYSTEM_CALL, WIRE_MODE_SYSTEM_CALL, -3 * PERIOD},
    [CONTEXT_BY_FAULT] = {WIRE_MODE_FAULT, WIRE_MODE_UNKNOWN, -PERIOD},
    [CONTEXT_BY_OTHER] = {WIRE_MODE_KERNEL, WIRE_MODE_USER, 7 * PERIOD},
};

struct advance {
    uint64_t user_ns, kernel_ns;
};

// A tick between the two readings makes the kernel's part seem larger for once, so that can go back.
static bool read_clocks(struct mode_history *history, struct advance *advance) {
    uint64_t user_ns = state_cpu_ns(CLOCK_OF_USER_TICKS), all_ns = state_cpu_ns(CLOCK_OF_ALL_TICKS);
    if (!all_ns || all_ns < user_ns) return false;
    uint64_t kernel_ns = all_ns - user_ns;
    advance->user_ns = user_ns > history->user_ns ? user_ns - history->user_ns : 0;
    advance->kernel_ns = kernel_ns > history->kernel_ns ? kernel_ns - history->kernel_ns : 0;
    history->user_ns = user_ns;
    history->kernel_ns = kernel_ns;
    return true;
}

static int64_t weight_of(uint32_t periods) {
    return (int64_t)(periods < MAX_WEIGHED_PERIODS ? periods : MAX_WEIGHED_PERIODS) * PERIOD;
}

// The kernel's part of the ticks since the last reading.
static int64_t kernel_part(struct advance advance, uint32_t periods) {
    uint64_t all_ns = advance.user_ns + advance.kernel_ns;
    return all_ns ? weight_of(periods) * (int64_t)(advance.kernel_ns * PERIOD / all_ns) / PERIOD : 0;
}

// Where only one clock has moved there is no doubt. Neither moves for a tick that was stolen by the
// hypervisor or went to interrupts.
static bool found_kernel(struct advance advance, enum context_entry entry, int64_t owed) {
    if (!advance.user_ns && !advance.kernel_ns) return entry != CONTEXT_BY_OTHER;
    if (!advance.user_ns || !advance.kernel_ns) return advance.kernel_ns;
    return owed >= verdicts[entry].least_owed;
}

// A first reading also holds the time from before the timer, which says nothing of what is owed.
static bool judge(struct mode_history *history, struct advance advance, enum context_entry entry,
                  uint32_t periods) {
    if (!history->has_reading) return found_kernel(advance, entry, 0);
    int64_t more = kernel_part(advance, history->unread_periods);
    bool is_kernel = found_kernel(advance, entry, history->owed + more);
    if (is_kernel) more -= weight_of(periods);
    int64_t owed = history->owed + more;
    history->owed = (int16_t)(owed > MAX_OWED ? MAX_OWED : owed < -MAX_OWED ? -MAX_OWED : owed);

    if (more >= PERIOD / 2 || (is_kernel && entry == CONTEXT_BY_OTHER))
        history->watched_ticks = WATCHED_TICKS;
    else if (history->watched_ticks)
        history->watched_ticks--;
    return is_kernel;
}

// Where ticks interrupt system calls, the signal may also come later than the tick.
static bool needs_reading(const struct mode_history *history, enum context_entry entry) {
    return entry != CONTEXT_BY_OTHER || !history->has_reading || history->watched_ticks ||
           history->unread_periods >= MAX_UNREAD_PERIODS || self.settings.shields_calls;
}

enum wire_mode cpu_mode_of_tick(const siginfo_t *tick, const ucontext_t *context) {
    struct mode_history *history = &thread.modes;
    if (history->tid != thread.tid) *history = (struct mode_history){.tid = thread.tid};
    enum context_entry entry = context_entry(relay_stub_find_interrupted(context));
    uint32_t periods = 1 + (uint32_t)tick->si_overrun;
    history->unread_periods += periods;
    if (!needs_reading(history, entry)) return WIRE_MODE_USER;

    struct advance advance;
    if (!read_clocks(history, &advance)) return verdicts[entry].without_clocks;
    bool is_kernel = judge(history, advance, entry, periods);
    history->unread_periods = 0;
    history->has_reading = true;
    return is_kernel ? verdicts[entry].in_kernel : WIRE_MODE_USER;
}
