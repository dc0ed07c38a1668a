// From wire records to events, and the copies of events.
#include "sources/wait_events.h"
#include "tests/fuzz/decoding.h"
#include "tests/unit/random_records.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static int set_up(void **state) {
    *state = memory_zeroed(1, sizeof(struct batch));
    return 0;
}

static int tear_down(void **state) {
    batch_free(*state);
    return 0;
}

static void a_flipped_bit_in_the_head_is_refused(void **state) {
    for (int trial = 0; trial < 20000; trial++) {
        union forged event = valid_event(0);
        size_t size = event.record.size;
        ((uint8_t *)&event)[below(size < 256 ? size : 256)] ^= 1U << below(8);
        assert_false(decode_record(&event.record, size, *state, &(struct event){0}));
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

static bool decode(struct batch *batch, struct wire_record *record, enum wire_type type, size_t size,
                   struct event *event) {
    *record = (struct wire_record){0, (uint32_t)size, type, .tid = 12, .time_ns = 34, .process_id = 5};
    record->checksum = wire_checksum(record);
    return decode_record(record, size, batch, event);
}

struct whole_sample {
    struct wire_sample head;
    struct wire_section registers_section;
    uint64_t registers[WIRE_REGISTER_COUNT];
    struct wire_section inner_section;
    char inner[8];
    struct wire_section outer_section;
    char outer[8];
    struct wire_section tasks_section;
    uint64_t tasks[2];
    struct wire_section runtime_section;
    char frames[8];
    struct wire_section detail_section;
    struct wire_wait_sum sum;
};

static const struct whole_sample whole = {
    .head = {.metric = WIRE_METRIC_wait, .section_count = 6, .value = 700},
    .registers_section = {WIRE_SECTION_REGISTERS, sizeof whole.registers, 0},
    .registers = {[WIRE_REGISTER_COUNT - 1] = 0x401000},
    .inner_section = {WIRE_SECTION_STACK, 6, 0x7000},
    .inner = "inner",
    .outer_section = {WIRE_SECTION_STACK, 6, 0x9000},
    .outer = "outer",
    .tasks_section = {WIRE_SECTION_TASKS, sizeof whole.tasks, 0},
    .tasks = {3, 5},
    .runtime_section = {WIRE_SECTION_RUNTIME, 7, RUNTIME_python},
    .frames = "frames",
    .detail_section = {WIRE_SECTION_DETAIL, sizeof whole.sum, 0},
    .sum = {.count = 2, .elapsed_ns = 900, .off_cpu_ns = 700},
};

static void assert_is_whole_sample(const struct event *event) {
    const struct sample_event *sample = &event->sample;
    assert_true(event->type == EVENT_SAMPLE && event->tid == 12 && event->time_ns == 34 &&
                event->process_id == 5);
    assert_true(sample->metric == WIRE_METRIC_wait && sample->value == 700 && !sample->fault &&
                !sample->call_chain);
    assert_memory_equal(sample->registers, whole.registers, sizeof whole.registers);
    assert_true(sample->window_count == 2 && sample->windows[1].address == 0x9000 &&
                sample->windows[1].size == 6);
    assert_string_equal(sample->windows[0].bytes, "inner");
    assert_string_equal(sample->windows[1].bytes, "outer");
    assert_true(sample->task_count == 2 && sample->tasks[1] == 5);
    assert_true(sample->runtime == RUNTIME_python && sample->runtime_frames_size == 7);
    assert_string_equal(sample->runtime_frames, "frames");
    assert_int_equal(sample->detail_size, sizeof whole.sum);
    assert_memory_equal(sample->detail, &whole.sum, sizeof whole.sum);
}

static void a_sample_is_decoded_in_place_and_its_copy_stands_alone(void **state) {
    struct whole_sample sent = whole;
    struct event event;
    assert_true(decode(*state, &sent.head.record, WIRE_SAMPLE, sizeof sent, &event));
    assert_is_whole_sample(&event);
    assert_ptr_equal(event.sample.windows[0].bytes, sent.inner);

    struct event *copy = event_copy(&event);
    memset(&sent, 0, sizeof sent);
    memset((void *)event.sample.windows, 0, 2 * sizeof *event.sample.windows);
    assert_is_whole_sample(copy);
    free(copy);
}

static void a_sample_whose_parts_disagree_is_refused(void **state) {
    struct whole_sample bad[] = {whole, whole, whole, whole, whole, whole, whole, whole, whole};
    bad[0].head.metric = WIRE_METRIC_cpu; // Which has no detail.
    bad[1].head.section_count--;          // A wait without its sum.
    bad[2].head.section_count++;
    bad[3].head.metric = WIRE_METRIC_COUNT;
    bad[4].head.value = INT64_MIN;
    bad[5].registers_section.type = WIRE_SECTION_STACK;
    bad[6].runtime_section.address = RUNTIME_COUNT;
    bad[7].outer_section.address = UINT64_MAX;
    bad[8].sum.off_cpu_ns = bad[8].sum.elapsed_ns + 1;
    for (size_t index = 0; index < COUNT_OF(bad); index++)
        assert_false(decode(*state, &bad[index].head.record, WIRE_SAMPLE, sizeof *bad, &(struct event){0}));

    struct whole_sample faultless = whole;
    faultless.head.section_count--;
    assert_false(decode(*state, &faultless.head.record, WIRE_CRASH, sizeof faultless, &(struct event){0}));
}

static void a_copy_keeps_a_call_chain_without_registers(void **state) {
    (void)state;
    uint64_t chain[] = {0xffffffff81000000, 0x401000};
    struct event *copy = event_copy(
        &(struct event){.type = EVENT_SAMPLE,
                        .sample = {.call_chain = chain, .call_chain_count = 2, .kernel_frame_count = 1}});
    memset(chain, 0, sizeof chain);
    assert_true(!copy->sample.registers && !copy->sample.windows && copy->descriptor == -1);
    assert_int_equal(copy->sample.call_chain[1], 0x401000);
    free(copy);
}

static void a_program_is_split_into_its_path_and_arguments(void **state) {
    struct {
        struct wire_program head;
        char text[16];
    } sent = {{.text_size = 14, .pid = 12}, "/bin/ls\0ls\0-l"};
    struct event event;
    assert_true(decode(*state, &sent.head.record, WIRE_EXEC, sizeof sent, &event));
    assert_string_equal(event.program.path, "/bin/ls");
    assert_int_equal(event.program.arguments_size, 6);
    assert_memory_equal(event.program.arguments, "ls\0-l", 6);

    sent.head.text_size--;
    assert_false(decode(*state, &sent.head.record, WIRE_EXEC, sizeof sent, &event));
}

static void a_path_through_the_senders_own_proc_is_respelled(void **state) {
    static const char *const paths[][2] = {
        {"/proc/self/fd/3", "/proc/12/fd/3"}, {"/dev/fd/3", "/proc/12/fd/3"}, {"/lib/a.so", "/lib/a.so"}};
    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        struct {
            struct wire_code head;
            char path[16];
        } sent = {.head = {.start = 1, .end = 2}};
        snprintf(sent.path, sizeof sent.path, "%s", paths[index][0]);
        struct event event;
        assert_true(decode(*state, &sent.head.record, WIRE_CODE_ADD, sizeof sent, &event));
        assert_string_equal(event.code.path, paths[index][0]);
        assert_string_equal(event.code.runner_path, paths[index][1]);
    }
}

static void a_wait_state_keeps_the_sums_in_use(void **state) {
    struct wire_wait_state sent = {.slot = {.head.owner = 9, .sums[3] = whole.sum}};
    struct event event;
    assert_true(decode(*state, &sent.record, WIRE_WAIT_STATE, sizeof sent, &event));
    memset(&sent, 0, sizeof sent);
    const struct wait_state_event *decoded = event.detail.bytes;
    assert_true(event.type == EVENT_WAIT_STATE && decoded->head.owner == 9 && decoded->sum_count == 1);
    assert_memory_equal(decoded->sums, &whole.sum, sizeof whole.sum);
}

static void a_block_is_refused_if_a_sum_could_overflow(void **state) {
    const struct wire_block sound = {.id = 1, .address = 4096, .size = 100, .weight = 2.5};
    struct wire_block blocks[] = {sound, sound, sound, sound, sound, sound, sound, sound, sound};
    blocks[1].id = 0;
    blocks[2].kind = WIRE_BLOCK_KIND_COUNT;
    blocks[3].size = UINT64_MAX;
    blocks[4].address = UINT64_MAX - 50;
    blocks[5].weight = 0.5;
    blocks[6].weight = NAN;
    blocks[7].weight = 1e15;
    blocks[8] = (struct wire_block){.id = 1, .weight = INFINITY};
    for (size_t index = 0; index < COUNT_OF(blocks); index++) {
        union forged sent = {
            .sample = {.head = {.metric = WIRE_METRIC_allocated, .section_count = 3},
                       .registers_section = {WIRE_SECTION_REGISTERS, sizeof sent.sample.registers, 0},
                       .stack_section = {WIRE_SECTION_STACK, sizeof sent.sample.stack, 0},
                       .last_section = {WIRE_SECTION_DETAIL, sizeof *blocks, 0},
                       .block = blocks[index]}};
        assert_int_equal(decode(*state, &sent.record, WIRE_SAMPLE, sizeof sent.sample, &(struct event){0}),
                         index == 0);
    }
}

#define WITH_BATCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_BATCH(a_flipped_bit_in_the_head_is_refused),
        cmocka_unit_test(what_passes_can_be_read_within_its_size),
        WITH_BATCH(a_sample_is_decoded_in_place_and_its_copy_stands_alone),
        WITH_BATCH(a_sample_whose_parts_disagree_is_refused),
        cmocka_unit_test(a_copy_keeps_a_call_chain_without_registers),
        WITH_BATCH(a_program_is_split_into_its_path_and_arguments),
        WITH_BATCH(a_path_through_the_senders_own_proc_is_respelled),
        WITH_BATCH(a_wait_state_keeps_the_sums_in_use),
        WITH_BATCH(a_block_is_refused_if_a_sum_could_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
