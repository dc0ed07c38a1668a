#include "handler/pool.h"

static struct wire_pool *_Atomic open_pool;
static char *pool_start; // Changes only while the pool is closed and idle.
static size_t mapped_size;
static _Atomic bool resizing;

// Threads between enter and leave. While there are any, the pool must stay mapped.
static _Atomic int visitors;

struct zone {
    struct wire_group *groups;
    size_t group_count, unit_size;
    char *units;
};

void pool_leave(void) { visitors--; }

struct wire_pool *pool_enter(void) {
    if (!atomic_load_explicit(&open_pool, memory_order_relaxed)) return NULL;
    visitors++;
    struct wire_pool *pool = open_pool;
    if (pool && pool->state != WIRE_STATE_DETACHED && pool->runner_futex != WIRE_RUNNER_DIED) return pool;
    pool_leave();
    return NULL;
}

void pool_open(struct wire_pool *mapped, size_t size) {
    pool_start = (char *)mapped;
    mapped_size = size;
    open_pool = mapped;
    resizing = false;
}

// One idle moment of a closed pool is enough: a visitor that is counted later finds it closed, and leaves.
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

// A resizing may end or begin between the looks.
bool pool_has_ended(void) { return !resizing && !pool_is_collecting() && !resizing; }

struct wire_pool *pool_close(void) {
    return atomic_exchange(&open_pool, NULL);
}

bool pool_is_idle(void) { return visitors <= 0; }

void pool_forget_writers(void) { visitors = 0; }

bool pool_is_collecting(void) {
    if (!pool_enter()) return false;
    pool_leave();
    return true;
}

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

// A clock that is far from the last scan is that of a time namespace, unless the runner is stopped.
static uint64_t aligned_now_ns(const struct wire_pool *pool) {
    uint64_t now_ns = state_now_ns(), heartbeat_ns = pool->heartbeat_ns;
    if (wire_times_are_close(now_ns, heartbeat_ns)) return now_ns;
    state_align_clock(heartbeat_ns, pool->boot_unix_ns);
    return state_now_ns();
}

void pool_align_clock(void) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return;
    aligned_now_ns(pool);
    pool_leave();
}

uint64_t pool_runner_silence_ns(void) {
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

uint64_t pool_now_ns(void) { return self.avoids_cycle_counter ? take_time(state_now_ns()) : state_now_ns(); }

// A last precise reading keeps a task that is open from ending before it began.
void pool_use_coarse_clock(void) {
    if (pool_is_collecting() && !sys_is_refused(SYS_clock_gettime)) take_time(state_now_ns());
    self.avoids_cycle_counter = true;
}

bool pool_read_stack_hint(struct wire_stack_hint *hint) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return false;
    bytes_copy(hint, &pool->hints[(unsigned)self.pid % WIRE_HINT_SLOTS], sizeof *hint);
    pool_leave();
    return hint->process_id == self.ticket.process_id;
}

static struct zone event_zone(void) {
    struct wire_pool *pool = (struct wire_pool *)pool_start;
    return (struct zone){pool->event_groups, WIRE_EVENT_GROUPS, WIRE_EVENT_UNIT,
                         pool_start + WIRE_EVENTS_OFFSET};
}

static struct zone sample_zone(void) {
    struct wire_pool *pool = (struct wire_pool *)pool_start;
    size_t group_count = (mapped_size - WIRE_SAMPLES_OFFSET) / WIRE_SAMPLE_GROUP_SIZE;
    return (struct zone){pool->sample_groups, group_count, WIRE_SAMPLE_UNIT,
                         pool_start + WIRE_SAMPLES_OFFSET};
}

// The bits at which `count` clear bits in a row start.
static uint64_t free_runs(uint64_t claimed, size_t count) {
    uint64_t runs = ~claimed;
    for (size_t length = 1; length < count && runs;) {
        size_t step = length < count - length ? length : count - length;
        runs &= runs >> step;
        length += step;
    }
    return runs;
}

// Returns the first unit, or -1. Gives up on a group that others keep changing.
static int claim_in_group(struct wire_group *group, size_t count) {
    uint64_t claimed = atomic_load_explicit(&group->claimed, memory_order_relaxed);
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t runs = free_runs(claimed, count);
        if (!runs) break;
        int first = __builtin_ctzll(runs);
        if (atomic_compare_exchange_strong(&group->claimed, &claimed,
                                           claimed | wire_unit_bits(count) << first))
            return first;
    }
    return -1;
}

static int claim_whole_groups(struct wire_group *groups, size_t count) {
    for (size_t taken = 0; taken < count; taken++) {
        if (claim_in_group(&groups[taken], WIRE_UNITS_PER_GROUP) == 0) continue;
        while (taken--) groups[taken].claimed = 0;
        return -1;
    }
    return 0;
}

// Takes the lowest free place, so that few pages of the pool are ever touched.
static struct wire_record *claim_in_zone(struct zone zone, size_t size) {
    size_t units = (size + zone.unit_size - 1) / zone.unit_size;
    size_t span = (units + WIRE_UNITS_PER_GROUP - 1) / WIRE_UNITS_PER_GROUP;
    for (size_t index = 0; index + span <= zone.group_count; index++) {
        struct wire_group *group = &zone.groups[index];
        int first = span == 1 ? claim_in_group(group, units) : claim_whole_groups(group, span);
        if (first < 0) continue;
        return (struct wire_record *)(zone.units + (index * WIRE_UNITS_PER_GROUP + first) * zone.unit_size);
    }
    return NULL;
}

static struct wire_record *with_header(struct wire_record *record, enum wire_type type, size_t size) {
    if (!record) {
        pool_leave();
        return NULL;
    }
    struct wire_pool *pool = (struct wire_pool *)pool_start;
    *record = (struct wire_record){.size = (uint32_t)size,
                                   .type = type,
                                   .tid = thread.tid,
                                   .time_ns = wire_take_time(pool, aligned_now_ns(pool)),
                                   .process_id = self.ticket.process_id};
    return record;
}

static void *claim(enum wire_type type, size_t size, bool count_loss) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return NULL;
    bool is_sample = type == WIRE_SAMPLE || type == WIRE_CRASH;
    struct wire_record *record = is_sample ? NULL : claim_in_zone(event_zone(), size);
    if (!record) record = claim_in_zone(sample_zone(), size);
    if (!record && count_loss) ++*(is_sample ? &pool->dropped_samples : &pool->dropped_events);
    return with_header(record, type, size);
}

void *pool_claim_detail(enum wire_type type, size_t size) {
    if (!pool_enter()) return NULL;
    struct zone zone = event_zone();
    zone.group_count /= 2;
    return with_header(claim_in_zone(zone, size), type, size);
}

void *pool_claim(enum wire_type type, size_t size) { return claim(type, size, true); }

void *pool_try_claim(enum wire_type type, size_t size) { return claim(type, size, false); }

void pool_publish(struct wire_record *record) {
    record->checksum = wire_checksum(record);
    struct zone zone = (char *)record < pool_start + WIRE_SAMPLES_OFFSET ? event_zone() : sample_zone();
    size_t unit = (size_t)((char *)record - zone.units) / zone.unit_size;
    zone.groups[unit / WIRE_UNITS_PER_GROUP].ready |= UINT64_C(1) << (unit % WIRE_UNITS_PER_GROUP);
    pool_leave();
}

void pool_send(enum wire_type type) {
    struct wire_record *record = pool_claim(type, sizeof *record);
    if (record) pool_publish(record);
}

void pool_send_gap(enum wire_gap_cause cause) {
    struct wire_gap *gap = pool_claim(WIRE_GAP, sizeof *gap);
    if (!gap) return;
    gap->cause = cause;
    pool_publish(&gap->record);
}
