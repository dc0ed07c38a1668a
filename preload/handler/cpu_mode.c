#include "handler/cpu_mode.h"

#include "arch/context.h"
#include "arch/relay_stub.h"

// The calling thread's CPUCLOCK_PROF and CPUCLOCK_VIRT. Unlike its precise clock, they can be read without
// making the scheduler look at the thread.
enum { CLOCK_OF_ALL_TICKS = -4, CLOCK_OF_USER_TICKS = -3, NS_PER_US = 1000 };

// Interrupts, signal delivery and sigreturn leave no trace in the registers. So the clocks are read now and
// then whatever those show, and at every tick for a while: at first, and once they have had such time.
enum { MAX_UNREAD_PERIODS = 8, WATCHED_TICKS = 256 };

// `owed` is the kernel time that the clocks show beyond that of the samples, in these parts of a period.
enum { PERIOD = 256, MAX_OWED = 16 * PERIOD, MAX_WEIGHED_PERIODS = 1024 };

// The totals may differ by one such part of the time, and by that much more.
enum { DRIFT_PART = 64, LEAST_DRIFT = PERIOD, MAX_TOTAL_US = 1 << 28, MAX_SURPLUS_TICKS = 4 };

static const struct verdict {
    enum wire_mode in_kernel, without_clocks;
    int least_owed; // For the kernel to get a tick when both clocks have moved.
} verdicts[] = {
    [CONTEXT_BY_CALL] = {WIRE_MODE_SYSTEM_CALL, WIRE_MODE_SYSTEM_CALL, -3 * PERIOD},
    [CONTEXT_BY_FAULT] = {WIRE_MODE_FAULT, WIRE_MODE_UNKNOWN, -PERIOD},
    [CONTEXT_BY_OTHER] = {WIRE_MODE_KERNEL, WIRE_MODE_USER, 7 * PERIOD},
};

struct advance {
    uint64_t user_us, kernel_us;
};

// A tick between the two readings makes the kernel's part seem larger for once, so that can go back.
static uint64_t move_on(uint32_t *last_us, uint64_t now_ns, bool is_first) {
    uint64_t now_us = now_ns / NS_PER_US;
    int32_t advance_us = (int32_t)((uint32_t)now_us - *last_us);
    *last_us = (uint32_t)now_us;
    return is_first ? now_us : advance_us > 0 ? (uint64_t)advance_us : 0;
}

static bool read_clocks(struct mode_history *history, struct advance *advance) {
    uint64_t user_ns = state_cpu_ns(CLOCK_OF_USER_TICKS), all_ns = state_cpu_ns(CLOCK_OF_ALL_TICKS);
    if (!all_ns || all_ns < user_ns) return false;
    advance->user_us = move_on(&history->user_us, user_ns, !history->has_reading);
    advance->kernel_us = move_on(&history->kernel_us, all_ns - user_ns, !history->has_reading);
    return true;
}

static int64_t weight_of(uint32_t periods) {
    return (int64_t)(periods < MAX_WEIGHED_PERIODS ? periods : MAX_WEIGHED_PERIODS) * PERIOD;
}

// The kernel's part of the ticks since the last reading.
static int64_t kernel_part(struct advance advance, uint32_t periods) {
    uint64_t all_us = advance.user_us + advance.kernel_us;
    return all_us ? weight_of(periods) * (int64_t)(advance.kernel_us * PERIOD / all_us) / PERIOD : 0;
}

// Where only one clock has moved there is no doubt. Neither moves for a tick that was stolen by the
// hypervisor or went to interrupts.
static bool found_kernel(struct advance advance, enum context_entry entry, int64_t owed) {
    if (!advance.user_us && !advance.kernel_us) return entry != CONTEXT_BY_OTHER;
    if (!advance.user_us || !advance.kernel_us) return advance.kernel_us;
    return owed >= verdicts[entry].least_owed;
}

static bool judge(struct mode_history *history, struct advance advance, enum context_entry entry,
                  uint32_t periods) {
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

// On a crowded CPU samples differ in weight, while to the clocks all ticks are alike, so the totals drift
// apart by chance. A tick at the edge of the kernel can count for either side, and takes the one that brings
// them together again. Only a call's end is sure to be such an edge where the tick found user code.
static bool keep_to_totals(struct mode_history *history, struct advance advance, enum context_entry entry,
                           uint32_t periods, bool is_kernel) {
    __typeof__(history->totals) *totals = &history->totals;
    if (totals->all_us > MAX_TOTAL_US) *totals = (__typeof__(*totals)){0};
    totals->all_us += (uint32_t)(advance.user_us + advance.kernel_us);
    totals->kernel_us += (uint32_t)advance.kernel_us;
    totals->periods += history->unread_periods;
    if (!totals->all_us) return is_kernel;

    int64_t due = (int64_t)totals->kernel_us * PERIOD / totals->all_us * totals->periods;
    int64_t missing = due - (int64_t)totals->kernel_periods * PERIOD - weight_of(periods) / 2;
    int64_t slack = (int64_t)totals->periods * PERIOD / DRIFT_PART + LEAST_DRIFT;
    if (entry == CONTEXT_BY_CALL && missing > slack) is_kernel = true;
    if (entry != CONTEXT_BY_OTHER && missing < -slack) is_kernel = false;
    if (is_kernel) totals->kernel_periods += periods;
    return is_kernel;
}

// Whether the clocks' advance is that of the samples since the last reading. At first it is not, nor after
// the timer has rested.
static bool is_of_samples(const struct mode_history *history, struct advance advance) {
    uint64_t ticks = (uint64_t)history->unread_periods * self.settings.interval_ticks;
    return history->has_reading && advance.user_us + advance.kernel_us <=
                                       (ticks + MAX_SURPLUS_TICKS) * 2 * self.settings.tick_ns / NS_PER_US;
}

// Where ticks interrupt system calls, the signal may also come later than the tick.
static bool needs_reading(const struct mode_history *history, enum context_entry entry) {
    return entry != CONTEXT_BY_OTHER || history->watched_ticks ||
           history->unread_periods >= MAX_UNREAD_PERIODS || self.settings.shields_calls;
}

enum wire_mode cpu_mode_of_tick(const siginfo_t *tick, const ucontext_t *context) {
    struct mode_history *history = &thread.modes;
    if (history->tid != thread.tid)
        *history = (struct mode_history){.tid = thread.tid, .watched_ticks = MAX_UNREAD_PERIODS};
    enum context_entry entry = context_entry(relay_stub_find_interrupted(context));
    uint32_t periods = 1 + (uint32_t)tick->si_overrun;
    history->unread_periods += periods;
    if (!needs_reading(history, entry)) return WIRE_MODE_USER;

    struct advance advance;
    if (!read_clocks(history, &advance)) return verdicts[entry].without_clocks;
    bool is_kernel = found_kernel(advance, entry, 0);
    if (is_of_samples(history, advance))
        is_kernel = keep_to_totals(history, advance, entry, periods, judge(history, advance, entry, periods));
    history->unread_periods = 0;
    history->has_reading = true;
    return is_kernel ? verdicts[entry].in_kernel : WIRE_MODE_USER;
}
