#include "handler/weight.h"

#include "arch/context.h"
#include "handler/cpu_mode.h"
#include "handler/signal_cost.h"
#include "signals/fine_clock.h"
#include "signals/queue_guard.h"
#include "transport/fine_slots.h"

// After so many ticks in user code and no signal of the fine clock, the runner has closed that or stopped.
enum { MAX_SILENT_TICKS = 8 };

// The fine clock also runs while a hypervisor has the CPU, and it misses expiries while the kernel is busy
// with its own last signal. So each of its samples makes up for one such part of the error, within these
// bounds.
enum { CORRECTED_PART = 16, LEAST_WEIGHT_PART = 2, MAX_ADDED_NS = 10 * 1000 };

// Missing time is taken for such an error only if none of so many ticks has found a system call or a fault.
enum { WARY_TICKS = 32 };

// By chance no more of the kernel's time goes by without a tick. The rest is work that is in step with the
// tick and that no tick meets. It is left unsampled, or it would go to whichever other call is met next.
enum { MAX_BACKLOG_INTERVALS = 12 };

static uint64_t interval_ns(void) { return (uint64_t)self.settings.tick_ns * self.settings.interval_ticks; }

static int32_t clamp(int64_t value, int32_t least, int32_t most) {
    return value < least ? least : value > most ? most : (int32_t)value;
}

static struct weight weigh_fine_signal(const siginfo_t *info, const ucontext_t *context) {
    struct fine_clock *clock = &thread.fine;
    if (!thread.has_timer) return (struct weight){0};
    struct fine_signal signal = fine_slots_take_signal(thread.tid, &clock->slot, false);
    uint32_t period_ns = signal.period_ns;
    if (!period_ns) return (struct weight){0};
    if (!clock->is_running) {
        uint64_t cpu_ns = state_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
        clock->counted_ns = cpu_ns > period_ns ? cpu_ns - period_ns : 0;
        clock->error_ns = 0;
        clock->is_running = true;
        queue_guard_start(info->si_signo);
    }
    clock->period_ns = period_ns;
    bool has_used_allowance = info->si_code == POLL_HUP && !signal.is_staggered;
    clock->silent_ticks = has_used_allowance ? MAX_SILENT_TICKS : 0;
    int32_t correction_ns =
        clamp(clock->error_ns / CORRECTED_PART, -(int32_t)(period_ns / LEAST_WEIGHT_PART), MAX_ADDED_NS);
    uint64_t weight_ns = (uint64_t)((int64_t)period_ns + correction_ns);
    if (signal.is_staggered) weight_ns += signal_cost_dead_time_ns(signal.gap_ns, context);
    clock->error_ns -= correction_ns;
    clock->counted_ns += weight_ns;
    bool is_own = signal.is_staggered && signal_cost_take_sample(weight_ns, context);
    if (!signal.is_staggered) weight_ns -= signal_cost_withhold(weight_ns, context);
    return (struct weight){.cpu_ns = weight_ns,
                           .mode = is_own ? WIRE_MODE_KERNEL : WIRE_MODE_USER,
                           .is_fine = true,
                           .is_own = is_own};
}

// The most that it may weigh. A tick of user code at the end of a call may have been blocked until then, and
// so were the fine clock's signals. But where others have found the kernel, the missing time is theirs. A
// tick elsewhere in the kernel gets only what is too much to be an error.
static int64_t claim_of_tick(struct weight tick, const ucontext_t *context, int64_t missing_ns) {
    struct fine_clock *clock = &thread.fine;
    if (tick.mode == WIRE_MODE_SYSTEM_CALL || tick.mode == WIRE_MODE_FAULT) {
        clock->wary_ticks = WARY_TICKS;
        return missing_ns;
    }
    if (clock->wary_ticks) clock->wary_ticks--;
    if (context_entry(context) == CONTEXT_BY_CALL) return clock->wary_ticks ? 0 : missing_ns;
    if (cpu_mode_is_kernel(tick.mode)) return missing_ns >= self.settings.tick_ns ? (int64_t)tick.cpu_ns : 0;
    if (clock->silent_ticks++ < MAX_SILENT_TICKS) return 0;
    clock->is_running = false;
    fine_slots_report_silence(thread.tid, clock->slot);
    return missing_ns;
}

// In whole periods, since the one under way belongs to the fine clock's next signal.
static uint64_t weigh_tick_beside_fine_clock(struct weight tick, const ucontext_t *context) {
    struct fine_clock *clock = &thread.fine;
    uint64_t cpu_ns = state_cpu_ns(CLOCK_THREAD_CPUTIME_ID); // Zero where a filter forbids the reading.
    uint64_t most_ns = tick.cpu_ns + MAX_BACKLOG_INTERVALS * interval_ns();
    if (cpu_ns > clock->counted_ns + most_ns) clock->counted_ns = cpu_ns - most_ns;
    int64_t missing_ns = (int64_t)(cpu_ns ? cpu_ns - clock->counted_ns : tick.cpu_ns);
    if (cpu_ns && missing_ns > 0) missing_ns -= missing_ns % clock->period_ns;

    int64_t taken_ns = claim_of_tick(tick, context, missing_ns);
    if (taken_ns > missing_ns) taken_ns = missing_ns;
    if (taken_ns < 0) taken_ns = 0;
    clock->counted_ns += (uint64_t)taken_ns;
    clock->error_ns = clamp(missing_ns - taken_ns, INT32_MIN, !cpu_ns || clock->wary_ticks ? 0 : INT32_MAX);
    return (uint64_t)taken_ns;
}

static struct weight share_with_fine_clock(struct weight tick, const ucontext_t *context) {
    bool is_own = tick.mode == WIRE_MODE_KERNEL && signal_cost_is_delivery(context);
    uint64_t taken_ns = is_own ? 0 : weigh_tick_beside_fine_clock(tick, context);
    if (cpu_mode_is_kernel(tick.mode)) signal_cost_count_tick(tick.cpu_ns, taken_ns, is_own);
    return taken_ns
               ? (struct weight){.cpu_ns = taken_ns, .mode = tick.mode}
               : (struct weight){.cpu_ns = signal_cost_collect(), .mode = WIRE_MODE_KERNEL, .is_own = true};
}

struct weight weight_of_signal(const siginfo_t *info, const ucontext_t *context) {
    if (fine_clock_is_escort(info)) {
        fine_slots_take_signal(thread.tid, &thread.fine.escort_slot, true);
        return (struct weight){.is_escort = thread.has_timer};
    }
    if (info->si_code != SI_TIMER) return weigh_fine_signal(info, context);
    struct weight tick = {.cpu_ns = (1 + (uint64_t)info->si_overrun) * interval_ns(),
                          .mode = cpu_mode_of_tick(info, context)};
    if (thread.fine.is_running) tick = share_with_fine_clock(tick, context);
    fine_clock_renew();
    return tick;
}

// One signal waits for the handler's end. Real-time signals all do.
uint64_t weight_take_merged(uint64_t cost_ns) {
    struct fine_clock *clock = &thread.fine;
    bool merges = clock->is_running && (!thread.timer_signal || thread.timer_signal == SIGPROF);
    uint64_t merged_ns = merges && cost_ns > clock->period_ns ? cost_ns - clock->period_ns : 0;
    clock->counted_ns += merged_ns;
    return merged_ns;
}
