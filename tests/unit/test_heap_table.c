// The runner's side of the heap's table.
#include "base/clock.h"
#include "sources/heap_events.h"
#include "tests/fuzz/forge_heap.h"
#include "tests/unit/random_records.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { PROCESS = 7, THREAD = 70 };

static struct forged_heap heap;
static struct batch *batch;

static int set_up(void **state) {
    (void)state;
    heap = forge_heap_create();
    batch = memory_zeroed(1, sizeof *batch);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    forge_heap_free(&heap);
    batch_free(batch);
    return 0;
}

// Returns the number of events.
static size_t drain(uint64_t now_ns) {
    batch_clear(batch);
    heap_table_drain(heap.runner, &(struct drain_limits){.now_ns = now_ns}, batch);
    return batch->events.count;
}

static const struct heap_totals_event *totals_at(size_t index) {
    assert_int_equal(batch->events.items[index].type, EVENT_HEAP_TOTALS);
    return batch->events.items[index].detail.bytes;
}

static void totals_are_exact_beyond_the_packed_halves(void **state) {
    (void)state;
    struct wire_heap_slot *slot = wire_claim_heap_slot(heap.table, PROCESS, 1, THREAD);
    for (uint64_t round = 1; round < 100; round++) {
        struct wire_heap_counts added = {0};
        for (size_t step = below(5); step-- > 0;) {
            uint64_t bytes = below(INT32_MAX), calls = 1 + below(INT32_MAX);
            slot->marks = wire_unpack_counts(slot);
            slot->packed += (bytes << 32) + calls;
            added = (struct wire_heap_counts){added.bytes + bytes, added.calls + calls};
        }
        assert_int_equal(drain(round), added.calls != 0);
        assert_true(!added.calls ||
                    (totals_at(0)->bytes == added.bytes && totals_at(0)->calls == added.calls));
    }
}

static void an_ended_programs_slot_is_read_once_more_and_freed(void **state) {
    (void)state;
    struct wire_heap_slot *old = wire_claim_heap_slot(heap.table, PROCESS, 10, THREAD);
    struct wire_heap_slot *new = wire_claim_heap_slot(heap.table, PROCESS, 30, THREAD);
    VECTOR_PUSH(&batch->ended_heaps, {PROCESS, 20});
    heap_table_take_answers(heap.runner, batch);
    old->others.calls = 1;
    new->others.calls = 2;

    assert_int_equal(drain(40), 2);
    batch_add(batch, &(struct event){.type = EVENT_BEGIN, .process_id = PROCESS, .time_ns = 20});
    heap_table_order_totals(batch);
    batch_sort(batch);
    assert_true(totals_at(0)->calls == 1 && totals_at(2)->calls == 2);

    assert_ptr_equal(wire_claim_heap_slot(heap.table, PROCESS + 1, 41, THREAD), old);
    old->others.calls++;
    assert_int_equal(drain(50), 1);
    assert_true(totals_at(0)->calls == 1 && batch->events.items[0].process_id == PROCESS + 1);
}

static void a_free_waits_for_its_round_and_comes_once(void **state) {
    (void)state;
    forge_heap_send_free(&heap, 3,
                         (struct wire_free){PROCESS, .time_ns = 20, .id = 5, .most_bytes = UINT32_MAX});
    assert_int_equal(drain(10), 0);
    assert_int_equal(drain(20), 1);
    const struct block_freed_event *freed = batch->events.items[0].detail.bytes;
    assert_true(freed->id == 5 && freed->most_bytes == UINT64_MAX && !heap.groups->bits.claimed);

    heap.groups->bits.ready = 1 << 3;
    heap.table->used_groups = 1;
    assert_int_equal(drain(30), 0);
    assert_int_equal(batch->losses.damaged, 1);
}

// The round's time is then far in the past, and the zones hold back what came since.
static void what_came_while_the_runner_was_stopped_waits_for_one_round(void **state) {
    (void)state;
    uint64_t later_ns = 60 * NS_PER_SECOND;
    forge_heap_send_free(&heap, 3, (struct wire_free){PROCESS, .time_ns = later_ns, .id = 5});
    wire_claim_heap_slot(heap.table, PROCESS, later_ns, THREAD)->others.calls++;

    assert_int_equal(drain(10), 0);
    assert_int_equal(drain(20), 2);
    assert_int_equal(drain(30), 0);
}

static void a_table_that_was_overwritten_gives_no_event_and_works_again(void **state) {
    (void)state;
    fill_randomly(heap.table, wire_file_size(&forged_heap_settings));
    assert_int_equal(drain(10), 0);
    assert_true(batch->losses.damaged > 0);
    assert_true(heap.table->debt_ns < NS_PER_SECOND && heap.table->live_blocks == 0);

    wire_claim_heap_slot(heap.table, PROCESS, 11, THREAD)->others.calls++;
    assert_int_equal(drain(20), 1);
    assert_true(totals_at(0)->calls == 1 && totals_at(0)->bytes == 0);
}

#define WITH_TABLE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_TABLE(totals_are_exact_beyond_the_packed_halves),
        WITH_TABLE(an_ended_programs_slot_is_read_once_more_and_freed),
        WITH_TABLE(a_free_waits_for_its_round_and_comes_once),
        WITH_TABLE(what_came_while_the_runner_was_stopped_waits_for_one_round),
        WITH_TABLE(a_table_that_was_overwritten_gives_no_event_and_works_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
