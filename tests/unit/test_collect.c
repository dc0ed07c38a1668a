// Seeded properties of the event decoder and of the runner's side of a pool.
#include "base/clock.h"
#include "sources/preload/shared_pool.h"
#include "tests/fuzz/decoding.h"
#include "tests/fuzz/forge.h"

#include <setjmp.h>
#include <stdarg.h>
#include <sys/mman.h>

#include <cmocka.h>

enum { POOL_SIZE = WIRE_SAMPLES_OFFSET + 2 * WIRE_SAMPLE_GROUP_SIZE, ROUND_NS = 10000000 };

static unsigned short seed[3] = {1, 2, 3};

static size_t below(size_t limit) { return (size_t)nrand48(seed) % limit; }

static void fill_randomly(void *bytes, size_t size) {
    for (size_t index = 0; index < size; index++) ((uint8_t *)bytes)[index] = (uint8_t)below(256);
}

static union forged valid_event(uint64_t time_ns) {
    union forged event;
    do {
        uint8_t choices[64];
        fill_randomly(choices, sizeof choices);
        forge_event(&(struct fuzz_input){choices, sizeof choices}, time_ns, &event);
    } while (!event_is_valid(&event.record, event.record.size));
    return event;
}

static void a_flipped_bit_in_the_head_is_refused(void **state) {
    (void)state;
    for (int trial = 0; trial < 20000; trial++) {
        union forged event = valid_event(0);
        size_t size = event.record.size;
        ((uint8_t *)&event)[below(size < 256 ? size : 256)] ^= 1U << below(8);
        assert_false(event_is_valid(&event.record, size));
    }
}

static void what_passes_can_be_read_within_its_size(void **state) {
    (void)state;
    int passed = 0, trials = 20000;
    for (int trial = 0; trial < trials; trial++) {
        union forged event = valid_event(0);
        size_t size = event.record.size;
        fill_randomly((char *)&event + below(size), 1);
        passed += decoding_check(&event, size - (trial % 2 ? below(size) : 0));
    }
    assert_in_range(passed, trials / 10, trials - trials / 10);
}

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
    assert_int_equal(bench->batch->entries.count, COUNT_OF(events));
    for (size_t index = 0; index < COUNT_OF(events); index++)
        assert_memory_equal(batch_record(bench->batch, &bench->batch->entries.items[index]), &events[index],
                            events[index].record.size);
    assert_int_equal(bench->batch->losses.damaged, 1);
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

        assert_int_equal(bench->batch->entries.count, 0);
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
        cmocka_unit_test(a_flipped_bit_in_the_head_is_refused),
        cmocka_unit_test(what_passes_can_be_read_within_its_size),
        cmocka_unit_test_setup_teardown(each_record_arrives_once_and_in_order_of_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(times_from_a_coarse_clock_keep_their_order, set_up, tear_down),
        cmocka_unit_test_setup_teardown(any_scribble_is_counted_and_repaired, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_slow_writer_keeps_its_units, set_up, tear_down),
        cmocka_unit_test_setup_teardown(units_of_dead_writers_are_taken_back, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
