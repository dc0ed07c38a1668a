#include "base/state.h"

#include "arch/thread_pointer.h"

struct process_state self;
#if !IS_PLACED
_Thread_local struct thread_state thread;
#endif

uint64_t state_process_id(void) { return self.ticket.process_id; }

int state_pid(void) { return self.pid; }

int state_tid(void) { return thread.tid; }

uintptr_t state_thread_handle(void) { return thread_pointer_descriptor(); }

static uint64_t read_ns(clockid_t clock) {
    struct timespec now = {0};
    self.read_clock(clock, &now);
    return nanoseconds_of(now);
}

uint64_t state_now_ns(void) {
    return read_ns(self.avoids_cycle_counter ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC) -
           self.clock_shift_ns;
}

// A time namespace shifts the monotonic clock, but not the real-time one. A tick between the two readings
// leaves our clock behind, which wire_take_time makes up for.
void state_align_clock(uint64_t heartbeat_ns, uint64_t boot_unix_ns) {
    uint64_t runners_ns = read_ns(CLOCK_REALTIME_COARSE) - boot_unix_ns;
    if (!wire_times_are_close(runners_ns, heartbeat_ns)) return; // The real time may have been set since.
    uint64_t own_ns = read_ns(CLOCK_MONOTONIC_COARSE);
    self.clock_shift_ns = wire_times_are_close(own_ns, runners_ns) ? 0 : own_ns - runners_ns;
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
