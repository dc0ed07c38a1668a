#include "signals/timer.h"

#include "signals/fine_clock.h"

enum { CLOCK_OF_THREAD = 6 }; // The low bits of the id of another thread's CPU clock.

static struct timespec timespec_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

static int own_timer(void) { return thread.entry->timer - 1; }

// The kernel checks CPU timers only on its ticks. Every n-th tick must be a sample, starting at a random
// one; a longer first wait would miss short threads.
static struct timespec first_expiry(void) {
    uint64_t ticks = 0;
    if (self.settings.interval_ticks > 1) {
        uint64_t now_ns = state_now_ns();
        ticks = wire_hash((uint64_t)thread.tid, &now_ns, sizeof now_ns) % self.settings.interval_ticks;
    }
    return timespec_of(ticks * self.settings.tick_ns + self.settings.least_expiry_ns);
}

static struct timespec interval(void) {
    return timespec_of((uint64_t)self.settings.tick_ns * self.settings.interval_ticks);
}

static bool arm_for(int timer, struct timespec expiry) {
    return SYS_OFTEN(timer_settime, timer, 0, (&(struct itimerspec){interval(), expiry}), NULL) == 0;
}

static bool arm(int timer) { return arm_for(timer, first_expiry()); }

static clockid_t clock_of(int tid) { return (clockid_t)(~(unsigned)tid << 3 | CLOCK_OF_THREAD); }

// Returns the timer, or -1.
static int create(clockid_t clock, int tid, int signal) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = signal,
                             .sigev_value.sival_ptr = WIRE_TIMER_COOKIE,
                             ._sigev_un._tid = tid};
    int timer = -1;
    return SYS_OFTEN(timer_create, clock, &event, &timer) == 0 ? timer : -1;
}

int timer_signal(void) {
    atomic_signal_fence(memory_order_seq_cst);
    return thread.timer_signal ? thread.timer_signal : SIGPROF;
}

bool timer_start(void) {
    int signal = timer_signal();
    int timer = thread.entry ? create(CLOCK_THREAD_CPUTIME_ID, thread.tid, signal) : -1;
    if (timer < 0) return false;
    thread.entry->timer = timer + 1;
    thread.has_timer = true;

    // A SIGPROF of the program's may move the thread to the spare signal at any point. From here on its
    // handler replaces the timer itself, and so makes `arm` fail.
    if (timer_signal() != signal) return timer_change_signal(timer_signal()) && thread.has_timer;
    if (!thread.parked) fine_clock_ask_for(&thread);
    return thread.parked || arm(timer) || (timer_signal() != signal && thread.has_timer);
}

bool timer_start_for(struct thread_state *state, bool waits_an_interval) {
    int timer = create(clock_of(state->tid), state->tid, state->timer_signal);
    if (timer < 0) return false;
    state->entry->timer = timer + 1;
    state->has_timer = true;
    fine_clock_ask_for(state);
    return arm_for(timer, waits_an_interval ? interval() : first_expiry());
}

static bool delete_timer(struct thread_state *state) {
    if (!state->has_timer) return false;
    state->has_timer = false;
    SYS_OFTEN(timer_delete, atomic_exchange(&state->entry->timer, 0) - 1);
    return true;
}

void timer_stop_for(struct thread_state *state) {
    if (delete_timer(state)) fine_clock_give_up_for(state);
}

static bool may_replace(void) {
    return !sys_is_refused(SYS_timer_create) && !sys_is_refused(SYS_timer_settime) &&
           !sys_is_refused(SYS_timer_delete);
}

// Ids are not reused soon, so the exchange fails if the thread has ended or changed its timer meanwhile.
void timer_change_signal_of(struct thread_entry *entry, int signal) {
    int old = entry->timer, tid = entry->tid;
    int timer = old && may_replace() ? create(clock_of(tid), tid, signal) : -1;
    if (timer < 0) return;
    bool replaced = arm(timer) && atomic_compare_exchange_strong(&entry->timer, &old, timer + 1);
    SYS_OFTEN(timer_delete, replaced ? old - 1 : timer);
}

bool timer_change_signal(int signal) {
    if (!may_replace()) return false;
    thread.timer_signal = (uint8_t)signal;
    if (!thread.has_timer) return true;
    timer_stop();
    timer_start();
    return true;
}

void timer_stop(void) {
    if (delete_timer(&thread)) fine_clock_stop(timer_signal());
}

void timer_pause(void) {
    if (thread.has_timer) SYS_OFTEN(timer_settime, own_timer(), 0, &(struct itimerspec){0}, NULL);
}

void timer_resume(void) {
    if (thread.has_timer) arm(own_timer());
}

bool timer_is_ours(const siginfo_t *info) {
    return info->si_code == SI_TIMER ? info->si_value.sival_ptr == WIRE_TIMER_COOKIE
                                     : fine_clock_is_ours(info);
}
