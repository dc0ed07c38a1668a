// From kept blocks, frees and totals to the memory metrics.
#include "replay.h"
#include "sources/heap_events.h"

#include <sys/param.h>

#define MB (INT64_C(1) << 20)

enum site { LEAK, CHURN, TINY, SITE_COUNT, NO_CODE = 1000 };
enum { CODE = 0x10000, CODE_BYTES = 0x100, CHILD = 2, WORKER = PID(7), INTERVAL = 64 << 10 };
static const char *const names[SITE_COUNT] = {"leak", "churn", "tiny"};

static struct map provisional; // By key, a sample's index plus one.
static uint64_t last_id;
static unsigned short seed[3];

static void put_sample(struct sink *sink, const struct sample *sample) {
    see_sample(sink, sample);
    size_t number = map_get(&provisional, MAP_KEY(sample->provisional_key, 0));
    if (number)
        replay.samples.items[number - 1] = replay.samples.items[--replay.samples.count];
    else if (sample->provisional_key)
        map_put(&provisional, MAP_KEY(sample->provisional_key, 0), replay.samples.count);
}

static void forget(struct sink *sink, const void *object) {
    map_remove(&provisional, MAP_KEY(object, 0));
    see_end(sink, object);
}

static void drop_sample(struct sink *sink, const void *key) {
    replay.samples.items[map_get(&provisional, MAP_KEY(key, 0)) - 1].value = 0;
    forget(sink, key);
}

static void add_code(uint64_t id) {
    send_event(id, (struct event){EVENT_CODE_ADD, .code = {CODE, CODE + SITE_COUNT * CODE_BYTES, .path = "",
                                                           .kind = WIRE_CODE_ANONYMOUS}});
    for (uint64_t site = 0; site < SITE_COUNT; site++)
        send_event(id, (struct event){EVENT_JIT_CODE, .jit_code = {CODE + site * CODE_BYTES, names[site], "",
                                                                   .size = CODE_BYTES}});
}

static int start(void **state) {
    (void)state;
    struct recorder_options options = replay_options();
    options.analyses = ANALYSIS_MEMORY;
    replay_open(NULL, options);
    replay.sink.put_sample = put_sample;
    replay.sink.drop_sample = drop_sample;
    replay.sink.forget = forget;
    memset(seed, 0, sizeof seed);
    send_program(MAIN, EVENT_BEGIN, "/bin/main", 1);
    add_code(MAIN);
    return 0;
}

static int clear(void **state) {
    int result = replay_clear(state) || provisional.count;
    map_free(&provisional);
    return result;
}

static void send_block(uint64_t id, int tid, enum site site, struct wire_block block) {
    const uint64_t chain[] = {CODE + (uint64_t)site * CODE_BYTES};
    replay.now_ns += 1000;
    send_event(id, (struct event){EVENT_SAMPLE, .tid = tid,
                                  .sample = {.metric = WIRE_METRIC_allocated,
                                             .call_chain = chain,
                                             .call_chain_count = 1,
                                             .detail = &block,
                                             .detail_size = sizeof block}});
}

static uint64_t allocate(uint64_t id, enum site site, int64_t size) {
    send_block(id, 0, site, (struct wire_block){.id = ++last_id, .size = (uint64_t)size, .weight = 1});
    return last_id;
}

static void release(uint64_t id, uint64_t block_id, int64_t size) {
    struct block_freed_event freed = {
        .id = block_id, .size = (uint64_t)size, .is_temporary = true, .most_bytes = UINT64_MAX};
    replay.now_ns += 1000;
    send_event(id, (struct event){EVENT_BLOCK_FREED, .detail = {&freed, sizeof freed}});
}

static void send_totals(uint64_t id, int tid, int64_t bytes, int64_t calls) {
    struct heap_totals_event totals = {.bytes = (uint64_t)bytes, .calls = (uint64_t)calls};
    send_event(id, (struct event){EVENT_HEAP_TOTALS, .tid = tid, .detail = {&totals, sizeof totals}});
}

// Zero and NULL stand for any.
static int64_t sum_until(const char *metric, uint64_t id, const char *stack, uint64_t time_ns) {
    int64_t sum = 0;
    VECTOR_EACH (sample, &replay.samples)
        if (strcmp(sample->metric->name, metric) == 0 && (!id || sample->process_id == id) &&
            (!stack || strcmp(sample->stack, stack) == 0) && sample->time_ns <= time_ns)
            sum += sample->value;
    return sum;
}

static int64_t sum(const char *metric, const char *stack) { return sum_until(metric, 0, stack, UINT64_MAX); }

static int64_t highest(uint64_t id, const char *stack) {
    int64_t most = 0;
    VECTOR_EACH (sample, &replay.samples) {
        if (strcmp(sample->metric->name, "leaked") != 0) continue;
        int64_t level = sum_until("leaked", id, stack, sample->time_ns);
        assert_true(level >= 0);
        most = MAX(most, level);
    }
    return most;
}

static void assert_near(int64_t value, double truth, double share) {
    assert_in_range(value, (int64_t)(truth * (1 - share)), (int64_t)(truth * (1 + share)));
}

// What a thread has done, and what the library would have kept of it.
static struct { int64_t bytes, calls; } counted[SITE_COUNT];

static void run(uint64_t id, int tid, enum site site, int64_t size, int64_t calls) {
    double chance = -expm1(-(double)size / INTERVAL);
    for (double call = 0; (call += 1 + floor(log1p(-erand48(seed)) / log1p(-chance))) <= (double)calls;) {
        send_block(id, tid, site,
                   (struct wire_block){.id = ++last_id, .size = (uint64_t)size, .weight = 1 / chance});
        if (site != LEAK) release(id, last_id, size);
    }
    counted[site].bytes += size * calls;
    counted[site].calls += calls;
    send_totals(id, tid, size * calls, calls);
}

static void forget_counts(void) { memset(counted, 0, sizeof counted); }

static void the_highest_points_survive_inside_a_slice(void **state) {
    (void)state;
    send_fork(MAIN, CHILD);
    add_code(CHILD);
    release(MAIN, allocate(MAIN, CHURN, 3000), 3000);
    uint64_t held = allocate(MAIN, LEAK, 2000);
    release(CHILD, allocate(CHILD, CHURN, 1500), 1500);
    release(MAIN, held, 2000);
    release(CHILD, allocate(CHILD, CHURN, 1800), 1800);
    for (int turn = 0; turn < 1000; turn++) release(MAIN, allocate(MAIN, TINY, 10), 10);
    replay_finish();
    assert_int_equal(highest(MAIN, NULL), 3000);
    assert_int_equal(highest(CHILD, NULL), 1800);
    assert_int_equal(highest(0, NULL), 3500);
    assert_int_equal(sum("leaked", NULL), 0);
    assert_int_equal(sum("temporary", "tiny"), 1000);
    assert_in_range(replay.samples.count, 1, 50);
}

static void a_free_may_overtake_a_sample_that_is_held_back(void **state) {
    (void)state;
    release(MAIN, allocate(MAIN, NO_CODE, MB), MB);
    allocate(MAIN, LEAK, 100);
    replay_finish();
    assert_int_equal(highest(0, NULL), MB);
    assert_int_equal(sum("leaked", NULL), 100);
    assert_int_equal(sum("allocated", NULL), MB + 100);
}

static void an_exec_frees_all_and_an_exit_nothing(void **state) {
    (void)state;
    send_fork(MAIN, CHILD);
    add_code(CHILD);
    uint64_t inherited = allocate(MAIN, LEAK, 700);
    allocate(CHILD, LEAK, 500);
    release(CHILD, inherited, 700);
    send_program(CHILD, EVENT_EXEC, "/bin/next", 1);
    send_program(CHILD, EVENT_BEGIN, "/bin/next", 2);
    add_code(CHILD);
    allocate(CHILD, CHURN, 30);
    send_end(MAIN, CHILD, 2, 0);
    replay_finish();
    assert_int_equal(highest(CHILD, NULL), 500);
    assert_int_equal(sum_until("leaked", CHILD, NULL, UINT64_MAX), 30);
    assert_int_equal(sum("leaked", "leak"), 700);
}

static void a_mapping_can_go_in_parts(void **state) {
    (void)state;
    send_block(MAIN, 0, LEAK, (struct wire_block){.id = 1, .size = 3000, .weight = 7.3});
    send_block(MAIN, 0, CHURN, (struct wire_block){.id = 2, .size = 4000, .weight = 1});
    for (int part = 0; part < 4; part++) release(MAIN, 1, 1000);
    release(MAIN, 2, 1000);
    replay_finish();
    assert_int_equal(sum("leaked", "leak"), 0);
    assert_int_equal(sum("leaked", "churn"), 3000);
    assert_int_equal(sum("leaked-blocks", NULL), 1);
}

static void totals_without_samples_get_a_label_even_after_the_end(void **state) {
    (void)state;
    send_fork(MAIN, CHILD);
    send_event(MAIN, (struct event){EVENT_THREAD_BEGIN, .tid = WORKER});
    send_event(MAIN, (struct event){EVENT_THREAD_END, .tid = WORKER});
    send_end(MAIN, CHILD, 1, 0);
    pass_ms(100);
    send_totals(MAIN, WORKER, 300, 3);
    send_totals(CHILD, 0, 4000, 40);
    recorder_flush(replay.recorder);
    assert_int_equal(sum_until("allocated", CHILD, "[unsampled]", UINT64_MAX), 4000);
    assert_int_equal(sum("allocations", "[unsampled]"), 43);
    assert_int_equal(seen_note("events_without_process"), 0);
}

static void dropped_samples_inflate_no_site(void **state) {
    (void)state;
    forget_counts();
    run(MAIN, 0, LEAK, 1000, 26000);
    allocate(MAIN, CHURN, 5 * MB);
    send_totals(MAIN, 0, 100 * MB, 2);
    release(MAIN, ++last_id, 95 * MB);
    replay_finish();
    assert_int_equal(sum("allocated", NULL), counted[LEAK].bytes + 100 * MB);
    assert_int_equal(sum("allocated", "churn"), 5 * MB);
    assert_near(sum("leaked", "leak"), (double)counted[LEAK].bytes, 0.15);
}

static void a_leak_alone_is_exact_at_each_flush(void **state) {
    (void)state;
    forget_counts();
    for (int round = 0; round < 30; round++) {
        run(MAIN, 0, LEAK, 200, 10000);
        pass_ms(20);
        recorder_flush(replay.recorder);
        assert_int_equal(sum("allocated", "leak"), counted[LEAK].bytes);
        assert_int_equal(sum("allocations", NULL), counted[LEAK].calls);
        assert_int_equal(sum("leaked", NULL), counted[LEAK].bytes);
    }
}

// The tiny blocks are a sixth of the calls, but have one sample in 1,300. The leak comes in drops between the
// bursts, each far smaller than the interval.
static void scaling_to_the_totals_favours_no_site(void **state) {
    (void)state;
    forget_counts();
    for (int round = 0; round < 4000; round++) {
        run(MAIN, 0, CHURN, 2048, 500);
        run(MAIN, 0, TINY, 8, 100);
        pass_ms(1);
        run(MAIN, 0, LEAK, 4096, 2);
        if (round % 400 == 0) recorder_flush(replay.recorder);
    }
    replay_finish();
    assert_int_equal(sum("allocated", NULL),
                     counted[CHURN].bytes + counted[TINY].bytes + counted[LEAK].bytes);
    assert_int_equal(sum("allocations", NULL),
                     counted[CHURN].calls + counted[TINY].calls + counted[LEAK].calls);
    assert_near(sum("allocations", "churn"), (double)counted[CHURN].calls, 0.01);
    assert_near(sum("allocations", "tiny"), (double)counted[TINY].calls, 0.1);
    assert_near(sum("leaked", "leak"), (double)counted[LEAK].bytes, 0.1);
    assert_int_equal(sum("leaked", NULL), sum("allocated", "leak"));
    assert_int_equal(sum("temporary", "churn"), sum("allocations", "churn"));
    assert_in_range(replay.samples.count, 1, 3000);
}

static void nothing_is_kept_of_ended_threads_whose_blocks_are_freed(void **state) {
    (void)state;
    for (int tid = WORKER; tid < WORKER + 200; tid++) {
        send_event(MAIN, (struct event){EVENT_THREAD_BEGIN, .tid = tid});
        send_block(MAIN, tid, CHURN, (struct wire_block){.id = ++last_id, .size = 100, .weight = 3});
        send_totals(MAIN, tid, 250, 2);
        send_event(MAIN, (struct event){EVENT_THREAD_END, .tid = tid});
        pass_ms(100);
        release(MAIN, last_id, 100);
        recorder_flush(replay.recorder);
    }
    assert_in_range(replay.held.count, 1, 50);
    assert_in_range(provisional.count, 0, 300);
    assert_int_equal(sum("allocated", "churn"), 200 * 250);
    assert_int_equal(sum("leaked", NULL), 0);
}

static void send_brief_block(void) {
    send_block(MAIN, 0, CHURN, (struct wire_block){.id = ++last_id, .size = 100, .weight = 1e5});
    struct block_freed_event freed = {.id = last_id, .size = 100, .most_bytes = 300};
    recorder_flush(replay.recorder);
    send_event(MAIN, (struct event){EVENT_BLOCK_FREED, .detail = {&freed, sizeof freed}});
}

static void churn_makes_no_peak_and_no_leak_when_it_is_cut_off(void **state) {
    (void)state;
    send_brief_block();
    send_brief_block();
    send_block(MAIN, 0, CHURN, (struct wire_block){.id = ++last_id, .size = 100, .weight = 1e5});
    recorder_flush(replay.recorder);
    assert_int_equal(highest(0, NULL), 300);
    assert_int_equal(sum("allocated", NULL), 3 * 100 * 100000);

    allocate(MAIN, LEAK, 1); // So that block has outlived the guess.
    replay_finish();
    assert_int_equal(sum("leaked", "churn"), 100 * 100000);
}

static void blocks_are_no_leak_once_frees_are_lost(void **state) {
    (void)state;
    allocate(MAIN, LEAK, 500);
    struct heap_totals_event totals = {.bytes = 500, .calls = 1, .has_lost_frees = true};
    replay.now_ns += 1000;
    send_event(MAIN, (struct event){EVENT_HEAP_TOTALS, .detail = {&totals, sizeof totals}});
    allocate(MAIN, LEAK, 70);
    replay_finish();
    assert_int_equal(highest(0, NULL), 500);
    assert_int_equal(sum("leaked", NULL), 0);
}

// A thread allocates an eighth of the interval, and the leak's share of that is a quarter.
static void short_threads_leak_no_less(void **state) {
    (void)state;
    forget_counts();
    for (int tid = WORKER; tid < WORKER + 8000; tid++) {
        send_event(MAIN, (struct event){EVENT_THREAD_BEGIN, .tid = tid});
        run(MAIN, tid, CHURN, 512, 12);
        run(MAIN, tid, LEAK, 512, 4);
        send_event(MAIN, (struct event){EVENT_THREAD_END, .tid = tid});
        if (tid % 1000 == 0) recorder_flush(replay.recorder);
    }
    replay_finish();
    assert_int_equal(sum("allocated", NULL), counted[CHURN].bytes + counted[LEAK].bytes);
    assert_near(sum("leaked", "leak"), (double)counted[LEAK].bytes, 0.15);
}

static void impossible_events_are_counted_and_left_out(void **state) {
    (void)state;
    uint64_t id = allocate(MAIN, LEAK, 100);
    const struct wire_block blocks[] = {{.id = id, .size = 1, .weight = 1},
                                        {.id = id + 1, .size = 1, .weight = NAN},
                                        {.id = id + 2, .size = 1, .weight = 0.5},
                                        {.id = id + 3, .size = 0, .weight = INFINITY},
                                        {.id = id + 4, .size = UINT64_MAX, .weight = 1}};
    for (size_t index = 0; index < COUNT_OF(blocks); index++) send_block(MAIN, 0, CHURN, blocks[index]);
    send_totals(MAIN, 0, -1, 1);
    release(MAIN, id, -1);
    release(MAIN, id, 100);
    replay_finish();
    assert_int_equal(seen_note("pool_damaged"), COUNT_OF(blocks) + 1);
    assert_int_equal(sum("allocated", NULL), 100);
    assert_int_equal(sum("leaked", NULL), 0);
}

static uint64_t below(uint64_t limit) { return (uint64_t)nrand48(seed) % limit; }

static void send_random_event(void) {
    uint64_t id = MAIN + below(2), choice = below(1000), size = below(3) << below(16);
    int tid = below(2) ? 0 : WORKER + (int)below(3);
    struct block_freed_event freed = {.id = last_id - below(40),
                                      .size = below(4) ? UINT64_MAX : size,
                                      .most_bytes = below(2) ? UINT64_MAX : size,
                                      .is_temporary = below(2)};
    struct heap_totals_event totals = {
        .bytes = size << below(8), .calls = below(500), .unkept_bytes = below(9) ? 0 : size};
    if (choice < 400)
        send_block(id, tid, below(300) ? below(SITE_COUNT) : NO_CODE,
                   (struct wire_block){.id = below(50) ? ++last_id : last_id,
                                       .size = size,
                                       .weight = 1 + (double)(below(3) << below(12)) / 7,
                                       .stratum = below(3)});
    else if (choice < 900)
        send_event(id, (struct event){EVENT_BLOCK_FREED, .detail = {&freed, sizeof freed}});
    else if (choice < 970)
        send_event(id, (struct event){EVENT_HEAP_TOTALS, .tid = tid, .detail = {&totals, sizeof totals}});
    else if (choice < 985)
        send_event(id, (struct event){below(2) ? EVENT_THREAD_BEGIN : EVENT_THREAD_END, .tid = tid});
    else if (choice < 992)
        pass_ms(1 << below(12));
    else if (choice < 998)
        recorder_flush(replay.recorder);
    else {
        if (below(2)) send_end(MAIN, CHILD, 1, 0);
        replay.is_gone[CHILD] = false;
        send_program(CHILD, EVENT_BEGIN, "/bin/next", 1);
        add_code(CHILD);
    }
}

static void no_order_of_events_makes_an_amount_negative(void **state) {
    (void)state;
    for (int step = 0; step < 4000; step++) send_random_event();
    replay_finish();
    for (enum site site = 0; site < SITE_COUNT; site++) assert_true(highest(CHILD, names[site]) > 0);
    VECTOR_EACH (sample, &replay.samples)
        assert_true(sample->value >= 0 || sample->metric->kind == METRIC_LEVEL);
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, start, clear)

int main(void) {
    const struct CMUnitTest tests[] = {
        HEAP_TEST(the_highest_points_survive_inside_a_slice),
        HEAP_TEST(a_free_may_overtake_a_sample_that_is_held_back),
        HEAP_TEST(an_exec_frees_all_and_an_exit_nothing),
        HEAP_TEST(a_mapping_can_go_in_parts),
        HEAP_TEST(totals_without_samples_get_a_label_even_after_the_end),
        HEAP_TEST(dropped_samples_inflate_no_site),
        HEAP_TEST(a_leak_alone_is_exact_at_each_flush),
        HEAP_TEST(scaling_to_the_totals_favours_no_site),
        HEAP_TEST(nothing_is_kept_of_ended_threads_whose_blocks_are_freed),
        HEAP_TEST(churn_makes_no_peak_and_no_leak_when_it_is_cut_off),
        HEAP_TEST(blocks_are_no_leak_once_frees_are_lost),
        HEAP_TEST(short_threads_leak_no_less),
        HEAP_TEST(no_order_of_events_makes_an_amount_negative),
        HEAP_TEST(impossible_events_are_counted_and_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
