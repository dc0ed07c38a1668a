#include "handler/state.h"

struct process_state self;
_Thread_local struct thread_state thread;

uint64_t state_now_ns(void) {
    struct timespec now = {0};
    self.read_clock(self.avoids_cycle_counter ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &now);
    return nanoseconds_of(now);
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
