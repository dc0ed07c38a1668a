#include "transport/pool.h"

struct pool_mapping pool_mapping;

static struct wire_pool *_Atomic open_pool;
static _Atomic bool resizing;

// Threads between enter and leave. While there are any, the pool must stay mapped.
static _Atomic int users;

void pool_leave(void) { users--; }

struct wire_pool *pool_enter_even_if_ended(void) {
    if (!atomic_load_explicit(&open_pool, memory_order_relaxed)) return NULL;
    users++;
    struct wire_pool *pool = open_pool;
    if (!pool) pool_leave();
    return pool;
}

struct wire_pool *pool_enter(void) {
    struct wire_pool *pool = pool_enter_even_if_ended();
    if (!pool || (pool->state != WIRE_STATE_DETACHED && pool->runner_futex != WIRE_RUNNER_DIED)) return pool;
    pool_leave();
    return NULL;
}

void pool_open(struct wire_pool *mapped, size_t size) {
    pool_mapping = (struct pool_mapping){mapped, size};
    open_pool = mapped;
    resizing = false;
}

// It is enough to find a closed pool idle once: a user that is counted later finds it closed, and leaves.
static bool wait_until_idle(void) {
    for (int attempt = 0; !pool_is_idle(); attempt++) {
        if (attempt == 1000) return false;
        SYS(nanosleep, &(struct timespec){.tv_nsec = 50000}, NULL);
    }
    return true;
}

bool pool_begin_resizing(void) {
    if (!open_pool || atomic_exchange(&resizing, true)) return false;
    struct wire_pool *pool = pool_close();
    if (pool && wait_until_idle()) return true;
    open_pool = pool;
    resizing = false;
    return false;
}

// A resizing may end or begin between the reads.
bool pool_has_ended(void) { return !resizing && !pool_is_collecting() && !resizing; }

struct wire_pool *pool_close(void) {
    return atomic_exchange(&open_pool, NULL);
}

bool pool_is_idle(void) { return users <= 0; }

void pool_forget_writers(void) { users = 0; }

bool pool_is_collecting(void) {
    if (!pool_enter()) return false;
    pool_leave();
    return true;
}

bool pool_takes_samples(void) { return self.verdict == WIRE_SAMPLED && pool_is_collecting(); }

bool pool_is_paused(void) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return false;
    bool is_paused = pool->pause == WIRE_PAUSED;
    pool_leave();
    return is_paused;
}

uint64_t pool_heartbeat_ns(void) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return 0;
    uint64_t heartbeat_ns = pool->heartbeat_ns;
    pool_leave();
    return heartbeat_ns;
}

bool pool_read_stack_hint(struct wire_stack_hint *hint) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return false;
    bytes_copy(hint, &pool->hints[(unsigned)self.pid % WIRE_HINT_SLOTS], sizeof *hint);
    pool_leave();
    return hint->process_id == self.ticket.process_id;
}
