#include "handler/state.h"

struct process_state self;
_Thread_local struct thread_state thread;

uint64_t state_now_ns(void) {
    struct timespec now = {0};
    bool coarse = self.avoids_cycle_counter;
    self.read_clock(coarse ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);

    // The coarse clock lags, and a record must not seem older than those before it.
    return nanoseconds_of(now) + (coarse ? 2 * (uint64_t)self.settings.tick_ns : 0);
}

uint64_t state_cpu_ns(clockid_t clock) {
    struct timespec used = {0};
    SYS_OFTEN(clock_gettime, clock, &used);
    return nanoseconds_of(used);
}

bool state_is_borrowed(void) {
    long pid = SYS(getpid, 0);
    return pid > 0 && pid != self.pid;
}
