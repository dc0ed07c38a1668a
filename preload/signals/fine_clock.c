#include "signals/fine_clock.h"

#include "signals/program_action.h"
#include "signals/queue_guard.h"
#include "transport/fine_slots.h"

#include <fcntl.h>

static _Atomic bool has_runtime;

static uint64_t bit_of(int signal) { return UINT64_C(1) << (signal - 1); }

// The descriptor is the runner's. A program may have one of that number, and point its SIGPROF at itself too.
bool fine_clock_is_ours(const siginfo_t *info) {
    if ((info->si_code != POLL_IN && info->si_code != POLL_HUP) ||
        (info->si_fd != self.settings.fine_label && !fine_clock_is_escort(info)))
        return false;
    return info->si_signo != SIGPROF || !program_action_is_handler() ||
           SYS(fcntl, info->si_fd, F_GETSIG) != SIGPROF;
}

bool fine_clock_is_escort(const siginfo_t *info) {
    return self.settings.wants_escorts && info->si_code != SI_TIMER &&
           info->si_fd == wire_escort_label(self.settings.fine_label);
}

static void ask_for_escort(struct thread_state *state) {
    struct fine_clock *clock = &state->fine;
    if (!has_runtime || !self.settings.wants_escorts || !state->has_timer || state->parked ||
        clock->has_asked_for_escort)
        return;
    clock->has_asked_for_escort = true;
    queue_guard_start(state->timer_signal);
    fine_slots_ask(state->tid, FINE_SLOTS_ESCORT, &clock->escort_slot);
}

void fine_clock_on_runtime(void) { has_runtime = true; }

void fine_clock_ask_for(struct thread_state *state) {
    struct fine_clock *clock = &state->fine;
    uint32_t period_ns = clock->period_ns ? clock->period_ns : self.settings.fine_period_ns;
    if (clock->blocked_signal) {
        uint64_t blocked = bit_of(clock->blocked_signal);
        SYS(rt_sigprocmask, SIG_UNBLOCK, &blocked, NULL, sizeof blocked);
        clock->blocked_signal = 0;
    }
    ask_for_escort(state);
    if (!period_ns || !state->has_timer) return;
    queue_guard_start(state->timer_signal);
    clock->generation = fine_slots_generation();
    fine_slots_ask(state->tid, period_ns, &clock->slot);
}

void fine_clock_await(void) {
    if (!self.settings.fine_period_ns || !thread.has_timer) return;
    uint64_t cpu_ns = state_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    thread.fine.period_ns = self.settings.fine_period_ns;
    thread.fine.counted_ns = cpu_ns;
    thread.fine.silent_ticks = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread.fine.is_running = true; // Or the timer's first tick would weigh a whole one.
    if (!fine_slots_await_open(thread.tid, thread.fine.slot)) thread.fine.is_running = false;
}

void fine_clock_renew(void) {
    ask_for_escort(&thread);
    if (thread.fine.generation == fine_slots_generation() || thread.parked) return;
    thread.fine.generation = fine_slots_generation();
    fine_clock_give_up_for(&thread);
    fine_clock_ask_for(&thread);
}

void fine_clock_give_up_for(struct thread_state *state) {
    state->fine.is_running = false;
    state->fine.has_asked_for_escort = false;
    if (state->tid > 0) fine_slots_give_up(state->tid);
}

bool fine_clock_stop(int signal) {
    bool had_clock = thread.tid > 0 && fine_slots_give_up(thread.tid);
    uint64_t blocked = bit_of(signal), before = 0;
    if (had_clock && !fine_slots_await_closed(thread.tid) &&
        SYS(rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof blocked) == 0 && !(before & blocked))
        thread.fine.blocked_signal = (uint8_t)signal;
    thread.fine.is_running = false;
    thread.fine.has_asked_for_escort = false;
    return had_clock;
}
