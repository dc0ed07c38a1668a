#include "transport/record_clock.h"

#include "transport/pool.h"

// A clock that is far from the last scan is that of a time namespace, unless the runner is stopped.
static uint64_t aligned_now_ns(const struct wire_pool *pool) {
    uint64_t now_ns = state_now_ns(), heartbeat_ns = pool->heartbeat_ns;
    if (wire_times_are_close(now_ns, heartbeat_ns)) return now_ns;
    state_align_clock(heartbeat_ns, pool->boot_unix_ns);
    return state_now_ns();
}

uint64_t record_clock_stamp(struct wire_pool *pool) { return wire_take_time(pool, aligned_now_ns(pool)); }

void record_clock_align(void) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return;
    aligned_now_ns(pool);
    pool_leave();
}

uint64_t record_clock_runner_silence_ns(void) {
    uint64_t heartbeat_ns = pool_heartbeat_ns(), now_ns = heartbeat_ns ? state_now_ns() : 0;
    return now_ns > heartbeat_ns ? now_ns - heartbeat_ns : 0;
}

static uint64_t take_time(uint64_t now_ns) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return now_ns;
    now_ns = wire_take_time(pool, now_ns);
    pool_leave();
    return now_ns;
}

uint64_t record_clock_now_ns(void) {
    return self.avoids_cycle_counter ? take_time(state_now_ns()) : state_now_ns();
}

// A last precise reading keeps a task that is open from ending before it began.
void record_clock_use_coarse(void) {
    if (pool_is_collecting() && !sys_is_refused(SYS_clock_gettime)) take_time(state_now_ns());
    self.avoids_cycle_counter = true;
}
