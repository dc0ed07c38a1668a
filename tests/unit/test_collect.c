// Seeded properties of the runner's side of a pool.
#include "base/clock.h"
#include "sources/pool/shared_pool.h"
#include "tests/unit/random_records.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { POOL_SIZE = WIRE_SAMPLES_OFFSET + 2 * WIRE_SAMPLE_GROUP_SIZE, ROUND_NS = 10000000 };

struct bench {
    struct shared_pool *pool;
    struct wire_pool *memory; // As a process sees it.
    struct batch *batch;
    uint64_t now_ns;
};

static int set_up(void **state) {
    struct bench *bench = *state = memory_zeroed(1, sizeof *bench);
    struct error error;
    bench->pool = shared_pool_create(&(struct wire_settings){.proof = 7, .pool_size = POOL_SIZE}, &error);
    assert_non_null(bench->pool);
    bench->memory =
        mmap(NULL, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, shared_pool_descriptor(bench->pool), 0);
    bench->batch = memory_zeroed(1, sizeof *bench->batch);
    return bench->memory == MAP_FAILED;
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    munmap(bench->memory, POOL_SIZE);
    shared_pool_free(bench->pool);
    batch_free(bench->batch);
    free(bench);
    return 0;
}

static void drain(struct bench *bench, int rounds, uint64_t round_ns) {
    while (rounds-- > 0)
        shared_pool_drain(bench->pool, &(struct drain_limits){.now_ns = bench->now_ns += round_ns},
                          bench->batch);
}

static void publish(struct bench *bench, size_t unit, const union forged *event) {
    struct wire_group *group = &bench->memory->sample_groups[unit / WIRE_UNITS_PER_GROUP];
    group->claimed |= UINT64_C(1) << unit % WIRE_UNITS_PER_GROUP;
    memcpy((char *)bench->memory + WIRE_SAMPLES_OFFSET + unit * WIRE_SAMPLE_UNIT, event, event->record.size);
    group->ready |= UINT64_C(1) << unit % WIRE_UNITS_PER_GROUP;
}

static void assert_all_free(const struct bench *bench) {
    for (size_t index = 0; index < WIRE_EVENT_GROUPS; index++)
        assert_int_equal(bench->memory->event_groups[index].claimed, 0);
    assert_int_equal(bench->memory->sample_groups[0].claimed | bench->memory->sample_groups[1].claimed, 0);
}

// Once moved to the same room, equal payloads have equal pointers too.
static void assert_same_payload(struct event one, struct event other) {
    size_t size = event_payload_size(&one);
    assert_int_equal(size, event_payload_size(&other));
    char *room = memory_zeroed(size + 1, 1);
    event_move_payload(&one, room);
    char *first = memory_copy(room, size + 1);
    event_move_payload(&other, room);
    assert_memory_equal(room, first, size + 1);
    free(first);
    free(room);
}

static void each_record_arrives_once_and_in_order_of_time(void **state) {
    struct bench *bench = *state;
    union forged events[2 * WIRE_UNITS_PER_GROUP];
    for (size_t index = 0; index < COUNT_OF(events); index++) {
        events[index] = valid_event(index * ROUND_NS / 64);
        publish(bench, index * 37 % COUNT_OF(events), &events[index]);
    }
    drain(bench, 3, ROUND_NS);
    bench->memory->sample_groups[0].ready = 1; // A stray bit over an old record.
    drain(bench, 2, ROUND_NS);

    batch_sort(bench->batch);
    struct batch *expected = memory_zeroed(1, sizeof *expected);
    assert_int_equal(bench->batch->events.count, COUNT_OF(events));
    for (size_t index = 0; index < COUNT_OF(events); index++) {
        const struct event *sent = forge_decode(&events[index], expected),
                           *taken = &bench->batch->events.items[index];
        assert_memory_equal(taken, sent, offsetof(struct event, sequence));
        assert_same_payload(*taken, *sent);
    }
    batch_free(expected);
    assert_int_equal(bench->batch->losses.damaged, 1);
    assert_all_free(bench);
}

static void what_is_dropped_is_counted_and_takes_no_memory(void **state) {
    struct bench *bench = *state;
    size_t sample_count = 0, count = 2 * (size_t)WIRE_UNITS_PER_GROUP;
    for (size_t unit = 0; unit < count; unit++) {
        union forged event = valid_event(0);
        // A kept block goes only when events do.
        sample_count += event.record.type == WIRE_SAMPLE && event.sample.head.metric != WIRE_METRIC_allocated;
        publish(bench, unit, &event);
    }
    shared_pool_drain(bench->pool, &(struct drain_limits){.drop_samples = true, .drop_events = true},
                      bench->batch);

    assert_in_range(sample_count, 1, count - 1);
    assert_int_equal(bench->batch->losses.dropped_samples, sample_count);
    assert_int_equal(bench->batch->losses.dropped_events, count - sample_count);
    assert_int_equal(bench->batch->events.count + bench->batch->position.offset, 0);
    assert_all_free(bench);
}

static void times_from_a_coarse_clock_keep_their_order(void **state) {
    struct bench *bench = *state;
    uint64_t scan_ns = clock_now_ns(), coarse_ns = scan_ns - ROUND_NS, precise_ns = scan_ns + ROUND_NS;
    bench->memory->heartbeat_ns = scan_ns;

    assert_int_equal(wire_take_time(bench->memory, coarse_ns), scan_ns + 1);
    assert_int_equal(wire_take_time(bench->memory, coarse_ns), scan_ns + 2);
    assert_int_equal(wire_take_time(bench->memory, precise_ns), precise_ns);
    assert_int_equal(wire_take_time(bench->memory, coarse_ns), precise_ns + 1);

    bench->memory->latest_ns = precise_ns + NS_PER_SECOND; // Damage.
    assert_int_equal(wire_take_time(bench->memory, precise_ns + 2), precise_ns + 2);
    bench->memory->latest_ns = bench->memory->heartbeat_ns = UINT64_MAX;
    assert_int_equal(wire_take_time(bench->memory, precise_ns + 3), precise_ns + 3);
}

static void any_scribble_is_counted_and_repaired(void **state) {
    struct bench *bench = *state;
    for (int trial = 0; trial < 20; trial++) {
        batch_clear(bench->batch);
        fill_randomly(bench->memory, trial ? 1024 + below(WIRE_HEADER_SIZE) : POOL_SIZE);
        drain(bench, 201, NS_PER_MS);

        assert_int_equal(bench->batch->events.count, 0);
        assert_true(bench->batch->losses.damaged > 0);
        assert_int_equal(bench->memory->settings.proof, 7);
        assert_int_equal(bench->memory->state, 0);
        assert_all_free(bench);
    }
}

static void a_slow_writer_keeps_its_units(void **state) {
    struct bench *bench = *state;
    bench->memory->sample_groups[0].claimed = 1;
    drain(bench, 1000, ROUND_NS);
    assert_int_equal(bench->memory->sample_groups[0].claimed, 1);

    bench->memory->sample_groups[1].claimed = UINT64_MAX;
    drain(bench, 900, NS_PER_MS);
    assert_int_equal(bench->memory->sample_groups[1].claimed, UINT64_MAX);
    assert_int_equal(bench->batch->losses.damaged, 0);
}

static void units_of_dead_writers_are_taken_back(void **state) {
    struct bench *bench = *state;
    bench->memory->sample_groups[0].claimed = UINT64_MAX;
    drain(bench, 201, ROUND_NS);
    assert_all_free(bench);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_record_arrives_once_and_in_order_of_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(what_is_dropped_is_counted_and_takes_no_memory, set_up, tear_down),
        cmocka_unit_test_setup_teardown(times_from_a_coarse_clock_keep_their_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_scribble_is_counted_and_repaired, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_slow_writer_keeps_its_units, set_up, tear_down),
        cmocka_unit_test_setup_teardown(units_of_dead_writers_are_taken_back, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
