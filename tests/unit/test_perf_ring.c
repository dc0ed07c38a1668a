// A ring in ordinary memory, written as the kernel would.
#include "base/memory.h"
#include "domain/kinds.h"
#include "sources/perf/arch/registers.h"
#include "sources/perf/ring.h"
#include "sources/system/change.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define KERNEL_CODE UINT64_C(0xffffffff81000010)
#define IDS (UINT64_C(12) << 32 | 11) // The pid is 11, and the tid 12.

enum { RING_BYTES = 1024, STACK_WORDS = 4 };

typedef VECTOR(uint64_t) word_list;

static struct {
    struct perf_ring ring;
    struct perf_event_attr attributes;
    struct batch *batch;
    VECTOR(struct change) changes;
} the;

static int set_up(void **state) {
    (void)state;
    the.ring =
        (struct perf_ring){.control = memory_zeroed(1, ARCH_PAGE_BYTES + RING_BYTES), .size = RING_BYTES};
    the.attributes = (struct perf_event_attr){.sample_period = 1000};
    the.batch = memory_zeroed(1, sizeof *the.batch);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    free(the.ring.control);
    free(the.ring.joined);
    batch_free(the.batch);
    VECTOR_FREE(&the.changes);
    return 0;
}

static void write_record(uint32_t type, uint16_t misc, const uint64_t *words, size_t count) {
    struct perf_event_header header = {type, misc, (uint16_t)((count + 1) * sizeof *words)};
    char *data = (char *)the.ring.control + ARCH_PAGE_BYTES;
    for (size_t index = 0; index <= count; index++, the.ring.control->data_head += sizeof *words)
        memcpy(data + the.ring.control->data_head % RING_BYTES,
               index ? (const void *)&words[index - 1] : &header, sizeof *words);
}

// In a system call: all its registers are equal, and so the return address is where the call puts it.
static void write_sample(uint64_t time_ns, uint64_t chain_count) {
    const uint64_t head[] = {1,           KERNEL_CODE,
                             IDS,         time_ns,
                             chain_count, (uint64_t)PERF_CONTEXT_KERNEL,
                             KERNEL_CODE, PERF_SAMPLE_REGS_ABI_64};
    word_list words = {0};
    for (size_t index = 0; index < COUNT_OF(head); index++) VECTOR_PUSH(&words, head[index]);
    for (int index = 0; index < __builtin_popcountll(perf_register_mask); index++)
        VECTOR_PUSH(&words, 0x7000);
    VECTOR_PUSH(&words, STACK_WORDS * sizeof(uint64_t));
    for (uint64_t index = 0; index < STACK_WORDS; index++) VECTOR_PUSH(&words, time_ns + index);
    VECTOR_PUSH(&words, 2 * sizeof(uint64_t));
    write_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, words.items, words.count);
    VECTOR_FREE(&words);
}

static void take(const struct perf_record *record, void *context) {
    (void)context;
    struct event event = {EVENT_SAMPLE, record->tid, .time_ns = record->time_ns};
    struct change change;
    if (change_decode(record, the.batch, &change)) VECTOR_PUSH(&the.changes, change);
    if (record->header->type == PERF_RECORD_SAMPLE &&
        perf_record_decode_sample(record, &the.attributes, the.batch, &event.sample))
        batch_add(the.batch, &event);
}

static double drain_until(uint64_t now_ns) {
    return perf_ring_drain(&the.ring, &(struct drain_limits){.now_ns = now_ns}, &the.batch->losses, take,
                           NULL);
}

static void samples_are_whole_wherever_the_ring_wraps(void **state) {
    (void)state;
    for (uint64_t time_ns = 1; time_ns <= 200; time_ns++) {
        write_sample(time_ns, 2);
        if (time_ns % 7 == 0) write_record(PERF_RECORD_THROTTLE, 0, (uint64_t[]){IDS, time_ns, 1}, 3);
        assert_true(drain_until(time_ns) > 0.2);
        assert_int_equal(the.batch->events.count, time_ns);
        const struct event *event = &the.batch->events.items[time_ns - 1];
        const struct sample_event *sample = &event->sample;
        assert_true(event->tid == 12 && sample->value == 1000 && sample->mode == MODE_SYSTEM_CALL);
        assert_true(sample->kernel_frame_count == 1 && sample->call_chain[0] == KERNEL_CODE);
        assert_true(sample->windows->address == 0x7000 && sample->windows->size == 2 * sizeof(uint64_t));
        assert_memory_equal(sample->windows->bytes, ((uint64_t[]){time_ns, time_ns + 1}),
                            2 * sizeof(uint64_t));
    }
}

static void later_records_wait_and_lost_ones_are_counted(void **state) {
    (void)state;
    write_sample(10, 2);
    write_record(PERF_RECORD_LOST, 0, (uint64_t[]){1, 5, IDS, 20, 1}, 5);
    write_sample(20, 2);
    drain_until(19);
    assert_true(the.batch->events.count == 1 && the.batch->losses.dropped_samples == 0);
    drain_until(20);
    assert_true(the.batch->events.count == 2 && the.batch->losses.dropped_samples == 5);
    assert_true(drain_until(DRAIN_ALL) == 0);
}

static void damaged_records_are_passed_over(void **state) {
    (void)state;
    write_sample(1, UINT64_MAX);
    write_record(PERF_RECORD_SAMPLE, 0, (uint64_t[]){1}, 1);
    write_record(PERF_RECORD_COMM, 0, (uint64_t[]){IDS, UINT64_MAX, IDS, 1, 1}, 5);
    write_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, (uint64_t[]){IDS, 'x', IDS, 1, 1}, 5);
    the.ring.control->data_head += sizeof(uint64_t);
    drain_until(DRAIN_ALL);
    assert_true(the.batch->events.count == 0 && the.batch->losses.damaged == 2);
    assert_true(the.changes.count == 1 && the.changes.items[0].type == CHANGE_EXEC);
    assert_string_equal(the.changes.items[0].name, "x");
    assert_int_equal(the.ring.control->data_tail, the.ring.control->data_head);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(samples_are_whole_wherever_the_ring_wraps, set_up, tear_down),
        cmocka_unit_test_setup_teardown(later_records_wait_and_lost_ones_are_counted, set_up, tear_down),
        cmocka_unit_test_setup_teardown(damaged_records_are_passed_over, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
