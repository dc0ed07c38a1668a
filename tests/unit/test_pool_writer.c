// The preload's side of a pool, with the runner's side reading what it writes.
#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"

#undef COUNT_OF // The runner has its own.
#include "base/clock.h"
#include "base/memory.h"
#include "sources/pool/shared_pool.h"

#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    SAMPLE_GROUPS = 4,
    POOL_SIZE = WIRE_SAMPLES_OFFSET + SAMPLE_GROUPS * WIRE_SAMPLE_GROUP_SIZE,
    SAMPLE_UNITS = SAMPLE_GROUPS * WIRE_UNITS_PER_GROUP,
    EVENT_UNITS = WIRE_EVENT_GROUPS * WIRE_UNITS_PER_GROUP,
    PROCESS_ID = 77,
    MAIN_TID = 100,
};

static struct shared_pool *runner_side;
static struct wire_pool *pool; // As a process maps it.
static struct batch *batch;

static int set_up(void **state) {
    (void)state;
    struct error error;
    runner_side = shared_pool_create(&(struct wire_settings){.proof = 7, .pool_size = POOL_SIZE}, &error);
    assert_non_null(runner_side);
    pool = mmap(NULL, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, shared_pool_descriptor(runner_side), 0);
    assert_ptr_not_equal(pool, MAP_FAILED);
    batch = memory_zeroed(1, sizeof *batch);
    self = (struct process_state){.ticket.process_id = PROCESS_ID, .read_clock = clock_gettime};
    thread.tid = MAIN_TID;
    pool_open(pool, POOL_SIZE);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    pool_close();
    pool_forget_writers();
    munmap(pool, POOL_SIZE);
    shared_pool_free(runner_side);
    batch_free(batch);
    return 0;
}

// Adds all that has been published to the batch.
static void drain(void) {
    shared_pool_drain(runner_side, &(struct drain_limits){.now_ns = UINT64_MAX / 2}, batch);
}

static size_t count_claimed(const struct wire_group *groups, size_t count) {
    size_t units = 0;
    while (count--) units += (size_t)__builtin_popcountll(groups[count].claimed);
    return units;
}

static size_t claimed_event_units(void) { return count_claimed(pool->event_groups, WIRE_EVENT_GROUPS); }

static size_t claimed_sample_units(void) {
    return count_claimed(pool->sample_groups, WIRE_MAX_SAMPLE_GROUPS);
}

// Returns the index of its first unit, or -1.
static long claim_sample(size_t units) {
    char *record = record_claim(WIRE_SAMPLE, units * WIRE_SAMPLE_UNIT);
    return record ? (record - (char *)pool - WIRE_SAMPLES_OFFSET) / WIRE_SAMPLE_UNIT : -1;
}

// An event whose number decides its size, of one unit or several, and each of its bytes.
static size_t payload_size_of(uint32_t number) { return (size_t)(number * 37 % 100) * 8; }

static struct wire_runtime *claim_numbered(uint32_t number) {
    struct wire_runtime *event = record_claim(WIRE_RUNTIME, sizeof *event + payload_size_of(number));
    if (!event) return NULL;
    event->runtime = RUNTIME_python;
    event->kind = number;
    memset(event + 1, (uint8_t)number, payload_size_of(number));
    return event;
}

static bool send_numbered(uint32_t number) {
    struct wire_runtime *event = claim_numbered(number);
    if (event) record_publish(&event->record);
    return event != NULL;
}

static void assert_numbered(const struct event *event, uint32_t number) {
    assert_int_equal(event->type, EVENT_RUNTIME);
    assert_int_equal(event->process_id, PROCESS_ID);
    assert_int_equal(event->runtime.kind, number);
    assert_int_equal(event->runtime.size, payload_size_of(number));
    for (size_t index = 0; index < event->runtime.size; index++)
        assert_int_equal(((const uint8_t *)event->runtime.payload)[index], (uint8_t)number);
}

// The events so far must be those numbered from `first`, in that order.
static void assert_received(uint32_t first, uint32_t count) {
    batch_sort(batch);
    assert_int_equal(batch->events.count, count);
    for (uint32_t index = 0; index < count; index++)
        assert_numbered(&batch->events.items[index], first + index);
    assert_int_equal(batch->losses.damaged, 0);
}

static void a_record_arrives_once_it_is_published(void **state) {
    (void)state;
    uint64_t before_ns = clock_now_ns();
    struct wire_runtime *event = claim_numbered(1);
    assert_in_range(event->record.time_ns, before_ns, clock_now_ns());
    drain();
    assert_received(0, 0);
    assert_false(pool_is_idle());

    record_publish(&event->record);
    assert_true(pool_is_idle());
    drain();
    assert_received(1, 1);
    assert_int_equal(batch->events.items[0].tid, MAIN_TID);
    assert_int_equal(claimed_event_units(), 0);
}

static void a_claim_takes_the_lowest_run_that_fits_in_one_group(void **state) {
    (void)state;
    assert_int_equal(claim_sample(3), 0);
    assert_int_equal(claim_sample(58), 3);
    assert_int_equal(claim_sample(4), WIRE_UNITS_PER_GROUP);
    assert_int_equal(claim_sample(3), 61);
    assert_int_equal(claim_sample(1), WIRE_UNITS_PER_GROUP + 4);
    assert_int_equal(claimed_sample_units(), 69);
    assert_int_equal(claimed_event_units(), 0);
}

static void a_large_claim_takes_whole_groups_or_nothing(void **state) {
    (void)state;
    pool->sample_groups[1].claimed = 1;
    assert_int_equal(claim_sample(2 * WIRE_UNITS_PER_GROUP + 1), -1);
    assert_int_equal(claimed_sample_units(), 1);

    assert_int_equal(claim_sample(WIRE_UNITS_PER_GROUP + 1), 2 * WIRE_UNITS_PER_GROUP);
    assert_int_equal(claimed_sample_units(), 1 + 2 * WIRE_UNITS_PER_GROUP);
    assert_int_equal(claim_sample(1), 0);
}

static void samples_cannot_crowd_out_events(void **state) {
    (void)state;
    for (long unit = 0; unit < SAMPLE_UNITS; unit++) assert_int_equal(claim_sample(1), unit);
    assert_null(record_claim(WIRE_SAMPLE, sizeof(struct wire_sample)));
    assert_null(record_claim(WIRE_CRASH, sizeof(struct wire_sample)));
    assert_null(record_try_claim(WIRE_SAMPLE, sizeof(struct wire_sample)));
    assert_true(send_numbered(5));

    drain();
    assert_received(5, 1);
    assert_int_equal(batch->losses.dropped_samples, 2);
    assert_int_equal(batch->losses.dropped_events, 0);
}

static void details_leave_half_of_the_events_zone(void **state) {
    (void)state;
    while (record_claim_detail(WIRE_SPAN, sizeof(struct wire_span))) continue;
    assert_int_equal(claimed_event_units(), EVENT_UNITS / 2);
    assert_int_equal(claimed_sample_units(), 0);
    assert_int_equal(pool->dropped_events, 0);
    assert_true(send_numbered(0));
}

static void events_fill_both_zones_and_are_then_counted(void **state) {
    (void)state;
    for (int count = 0; count < EVENT_UNITS + SAMPLE_UNITS + 3; count++) record_send(WIRE_THREAD_BEGIN);
    assert_true(pool_is_idle());

    drain();
    assert_int_equal(batch->events.count, EVENT_UNITS + SAMPLE_UNITS);
    assert_int_equal(batch->losses.dropped_events, 3);
    assert_int_equal(claimed_event_units() + claimed_sample_units(), 0);
    assert_true(send_numbered(0));
}

static void a_process_writes_only_in_its_share(void **state) {
    (void)state;
    assert_true(pool_begin_resizing());
    assert_false(send_numbered(0));
    assert_false(pool_has_ended());
    pool_open(pool, WIRE_SAMPLES_OFFSET + WIRE_SAMPLE_GROUP_SIZE + WIRE_SAMPLE_UNIT);

    assert_int_equal(claim_sample(WIRE_UNITS_PER_GROUP), 0);
    assert_int_equal(claim_sample(1), -1);
}

static void a_pool_with_a_writer_in_it_is_not_resized(void **state) {
    (void)state;
    struct wire_runtime *event = claim_numbered(1);
    assert_false(pool_begin_resizing());
    record_publish(&event->record);
    assert_true(send_numbered(2));
    drain();
    assert_received(1, 2);
}

static void nothing_is_claimed_or_counted_once_the_runner_is_gone(void **state) {
    (void)state;
    uint32_t runner = atomic_exchange(&pool->runner_futex, WIRE_RUNNER_DIED);
    assert_false(send_numbered(0));
    pool->runner_futex = runner;
    assert_false(pool_has_ended());

    shared_pool_detach(runner_side);
    assert_false(send_numbered(0));
    assert_true(pool_has_ended() && pool_is_idle());
    assert_int_equal(claimed_event_units() + pool->dropped_events, 0);
}

static void a_writer_that_dies_costs_only_its_own_record(void **state) {
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        send_numbered(1);
        claim_numbered(100); // One unit.
        (void)raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_true(send_numbered(2));

    drain();
    assert_received(1, 2);
    assert_int_equal(claimed_event_units(), 1);
}

static uint64_t stopped_at_ns;

static int read_stopped_clock(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = (struct timespec){(time_t)(stopped_at_ns / NS_PER_SECOND), (long)(stopped_at_ns % NS_PER_SECOND)};
    return 0;
}

static void a_clock_that_lags_and_stands_still_keeps_the_order(void **state) {
    (void)state;
    uint64_t scan_ns = pool->heartbeat_ns;
    stopped_at_ns = scan_ns - WIRE_MAX_CLOCK_LAG_NS / 10;
    self.read_clock = read_stopped_clock;
    record_clock_use_coarse();

    uint64_t last_ns = scan_ns;
    for (uint32_t number = 0; number < 200; number++) {
        uint64_t between_ns = record_clock_now_ns();
        struct wire_runtime *event = claim_numbered(number);
        assert_true(last_ns < between_ns && between_ns < event->record.time_ns);
        last_ns = event->record.time_ns;
        record_publish(&event->record);
    }
    drain();
    assert_received(0, 200);
}

static int read_clock_of_namespace(clockid_t clock, struct timespec *now) {
    int result = clock_gettime(clock, now);
    if (clock != CLOCK_REALTIME_COARSE) now->tv_sec += 86400;
    return result;
}

static void a_time_namespace_sends_the_runners_time(void **state) {
    (void)state;
    self.read_clock = read_clock_of_namespace;
    // The shift can be found only soon after a scan, which a busy machine may keep this thread from.
    for (int attempt = 0; attempt < 100 && !self.clock_shift_ns; attempt++) {
        drain();
        record_clock_align();
    }
    uint64_t before_ns = clock_now_ns(), time_ns = claim_numbered(0)->record.time_ns;
    assert_in_range(time_ns, before_ns - WIRE_MAX_CLOCK_LAG_NS, clock_now_ns() + WIRE_MAX_CLOCK_LAG_NS);
}

enum { WRITERS = 4, RECORDS_PER_WRITER = 5000 };

static _Atomic int writers_done;
static _Atomic uint64_t refusals;

static void *write_records(void *tid) {
    thread.tid = (int)(intptr_t)tid;
    for (uint32_t number = 0; number < RECORDS_PER_WRITER; number++) {
        for (; !send_numbered(number); refusals++) sched_yield();
    }
    writers_done++;
    return NULL;
}

// They write several times what the pool holds, so its units change hands.
static void threads_write_at_once_while_the_runner_reads(void **state) {
    (void)state;
    pthread_t writers[WRITERS];
    for (intptr_t index = 0; index < WRITERS; index++)
        assert_int_equal(pthread_create(&writers[index], NULL, write_records, (void *)(index + 1)), 0);
    while (writers_done < WRITERS) drain();
    for (size_t index = 0; index < WRITERS; index++) pthread_join(writers[index], NULL);
    drain();

    batch_sort(batch);
    uint32_t next[WRITERS + 1] = {0};
    VECTOR_EACH (event, &batch->events) {
        assert_in_range(event->tid, 1, WRITERS);
        assert_numbered(event, next[event->tid]++);
    }
    assert_int_equal(batch->events.count, WRITERS * RECORDS_PER_WRITER);
    assert_int_equal(batch->losses.dropped_events, refusals);
    assert_int_equal(batch->losses.damaged, 0);
    assert_int_equal(claimed_event_units() + claimed_sample_units(), 0);
    assert_true(pool_is_idle());
}

#define POOL_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_record_arrives_once_it_is_published),
        POOL_TEST(a_claim_takes_the_lowest_run_that_fits_in_one_group),
        POOL_TEST(a_large_claim_takes_whole_groups_or_nothing),
        POOL_TEST(samples_cannot_crowd_out_events),
        POOL_TEST(details_leave_half_of_the_events_zone),
        POOL_TEST(events_fill_both_zones_and_are_then_counted),
        POOL_TEST(a_process_writes_only_in_its_share),
        POOL_TEST(a_pool_with_a_writer_in_it_is_not_resized),
        POOL_TEST(nothing_is_claimed_or_counted_once_the_runner_is_gone),
        POOL_TEST(a_writer_that_dies_costs_only_its_own_record),
        POOL_TEST(a_clock_that_lags_and_stands_still_keeps_the_order),
        POOL_TEST(a_time_namespace_sends_the_runners_time),
        POOL_TEST(threads_write_at_once_while_the_runner_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
