// Batches and their queue, and the collector and the supervisor with two sources that the tests steer.
#include "base/clock.h"
#include "base/memory.h"
#include "session/supervisor.h"
#include "sources/batch_queue.h"
#include "sources/pool/reaping_order.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static void a_batch_never_moves_its_memory_and_uses_it_again(void **state) {
    (void)state;
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    size_t held[2];
    for (size_t round = 0; round < COUNT_OF(held); round++) {
        uint8_t *blocks[200];
        for (size_t index = 0; index < COUNT_OF(blocks); index++)
            blocks[index] = memset(batch_allocate(batch, index * index + 1), (int)index, index * index + 1);
        for (size_t index = 0; index < COUNT_OF(blocks); index++) {
            assert_int_equal((uintptr_t)blocks[index] % sizeof(uint64_t), 0);
            assert_true(blocks[index][0] == index && blocks[index][index * index] == index);
        }
        held[round] = batch_size_bytes(batch);
        batch_clear(batch);
    }
    assert_int_equal(held[1], held[0]);
    batch_free(batch);
}

static void the_queue_keeps_order_and_counts_a_batch_until_it_returns(void **state) {
    (void)state;
    struct batch_queue *queue = batch_queue_create();
    struct batch *first = memory_zeroed(1, sizeof *first);
    int left = open("/dev/null", O_RDONLY | O_CLOEXEC), taken = open("/dev/null", O_RDONLY | O_CLOEXEC);
    batch_add(first, &(struct event){.type = EVENT_FILE})->descriptor = left;
    batch_add(first, &(struct event){.type = EVENT_FILE})->descriptor = taken;
    first->pinned_files = 2;
    batch_allocate(first, 1 << 20);
    struct batch *second = batch_queue_push(queue, first);
    batch_free(batch_queue_push(queue, second));
    batch_queue_close(queue);

    assert_ptr_equal(batch_queue_pop(queue), first);
    assert_true(batch_queue_backlog(queue).bytes > 1 << 20 && batch_queue_backlog(queue).pinned_files == 2);
    assert_int_equal(event_take_descriptor(&first->events.items[1]), taken);
    batch_queue_return(queue, first);
    assert_true(batch_queue_backlog(queue).bytes == 0 && batch_queue_backlog(queue).pinned_files == 0);
    assert_int_equal(fcntl(left, F_GETFD), -1);
    assert_int_equal(close(taken), 0);

    assert_ptr_equal(batch_queue_pop(queue), second);
    batch_queue_return(queue, second);
    assert_null(batch_queue_pop(queue));
    batch_queue_free(queue);
}

// Its drain gives one mark, once.
struct fake {
    struct event_source source;
    struct event mark;
    bool has_switched, is_paused, is_detached, is_finished;
    size_t hint_count, poll_count;
};

static struct fake *fake_of(struct event_source *source) { return (struct fake *)source; }

static double fake_drain(struct event_source *source, const struct drain_limits *limits,
                         struct batch *batch) {
    struct fake *fake = fake_of(source);
    if (fake->mark.name && fake->mark.time_ns <= limits->now_ns) {
        batch_add_copy(batch, &fake->mark);
        fake->mark.name = NULL;
    }
    return 0;
}

static void fake_read_pause(struct event_source *source, bool *is_paused) {
    if (fake_of(source)->has_switched) *is_paused = fake_of(source)->is_paused;
    fake_of(source)->has_switched = false;
}

static void fake_set_paused(struct event_source *source, bool is_paused, bool overrides) {
    if (overrides || !fake_of(source)->has_switched) fake_of(source)->is_paused = is_paused;
}

static void fake_detach(struct event_source *source) { fake_of(source)->is_detached = true; }

static void fake_finish(struct event_source *source) { fake_of(source)->is_finished = true; }

static void fake_take_answers(struct event_source *source, const struct batch *batch) {
    fake_of(source)->hint_count += batch->hints.count;
}

static uint64_t fake_poll(struct event_source *source, bool is_readable) {
    (void)is_readable;
    fake_of(source)->poll_count++;
    return UINT64_MAX;
}

static const struct source_type fake_type = {.poll = fake_poll,
                                             .finish = fake_finish,
                                             .read_pause = fake_read_pause,
                                             .set_paused = fake_set_paused,
                                             .detach = fake_detach,
                                             .drain = fake_drain,
                                             .take_answers = fake_take_answers};
static const struct source_type bare_type;

struct bench {
    struct fake fakes[2];
    struct event_source bare; // Has none of the optional functions.
    source_set sources;
    struct collector *collector;
};

static int set_up(void **state) {
    struct bench *bench = *state = memory_zeroed(1, sizeof *bench);
    bench->fakes[0].source.type = bench->fakes[1].source.type = &fake_type;
    bench->bare.type = &bare_type;
    VECTOR_PUSH(&bench->sources, &bench->fakes[0].source);
    VECTOR_PUSH(&bench->sources, &bench->bare);
    VECTOR_PUSH(&bench->sources, &bench->fakes[1].source);
    bench->collector = collector_create(&bench->sources);
    return 0;
}

static int tear_down(void **state) {
    struct bench *bench = *state;
    collector_free(bench->collector);
    VECTOR_FREE(&bench->sources);
    free(bench);
    return 0;
}

static void posted_and_drained_events_come_in_order_of_time(void **state) {
    struct bench *bench = *state;
    bench->fakes[1].mark = (struct event){.type = EVENT_MARK, .time_ns = clock_now_ns() - 1, .name = "a"};
    char name[] = "b";
    collector_post(bench->collector, &(struct event){.type = EVENT_MARK, .name = name});
    *name = 'x';
    bench->fakes[0].mark = (struct event){.type = EVENT_MARK, .time_ns = clock_now_ns(), .name = "c"};
    assert_true(collector_start(bench->collector, false, &(struct error){0}));
    collector_stop(bench->collector);
    collector_post(bench->collector, &(struct event){.type = EVENT_MARK, .name = "late"});

    char names[8] = "";
    size_t count = 0, batch_count = 0;
    for (struct batch *batch = NULL; (batch = collector_next(bench->collector, batch)); batch_count++) {
        VECTOR_EACH (event, &batch->events) {
            assert_true(event->time_ns <= batch->complete_until_ns && event->descriptor == -1);
            names[count++] = *event->name;
        }
        VECTOR_PUSH(&batch->hints, {0});
    }
    assert_string_equal(names, "abc");
    for (size_t index = 0; index < COUNT_OF(bench->fakes); index++)
        assert_true(bench->fakes[index].is_detached && bench->fakes[index].hint_count == batch_count);
}

static void a_pause_in_one_source_reaches_the_other(void **state) {
    struct bench *bench = *state;
    assert_int_equal(collector_state(bench->collector), COLLECTOR_RUNNING);
    bench->fakes[1].is_paused = bench->fakes[1].has_switched = true;
    assert_int_equal(collector_state(bench->collector), COLLECTOR_PAUSED);
    assert_true(bench->fakes[0].is_paused);

    collector_set_paused(bench->collector, false);
    assert_false(bench->fakes[0].is_paused || bench->fakes[1].is_paused);
    collector_detach(bench->collector);
    assert_int_equal(collector_state(bench->collector), COLLECTOR_DETACHED);
}

static void a_backlog_costs_samples_and_no_other_events(void **state) {
    struct bench *bench = *state;
    assert_true(collector_start(bench->collector, false, &(struct error){0}));
    struct stack_window window = {.size = 8 << 20, .bytes = memory_zeroed(8 << 20, 1)};
    const struct event sample = {.type = EVENT_SAMPLE, .sample = {.windows = &window, .window_count = 1}};
    enum { FILLING = 33, EXTRA = 5 };
    for (int index = 0; index < FILLING; index++) collector_post(bench->collector, &sample);

    // A batch counts until it is given back.
    VECTOR(struct batch *) held = {0};
    for (size_t seen = 0; seen < FILLING;) {
        struct batch *batch = collector_next(bench->collector, NULL);
        seen += batch->events.count + batch->losses.dropped_samples;
        VECTOR_PUSH(&held, batch);
    }
    for (int index = 0; index < EXTRA; index++) collector_post(bench->collector, &sample);
    collector_post(bench->collector, &(struct event){.type = EVENT_THREAD_END});
    collector_stop(bench->collector);

    size_t dropped = 0, kept = 0;
    for (struct batch *batch = NULL; (batch = collector_next(bench->collector, batch));) {
        dropped += batch->losses.dropped_samples;
        kept += batch->events.count;
    }
    assert_true(dropped == EXTRA && kept == 1);
    VECTOR_EACH (batch, &held) batch_free(*batch);
    VECTOR_FREE(&held);
    free((void *)window.bytes);
}

static void a_run_without_a_main_process_ends_with_its_collection(void **state) {
    struct bench *bench = *state;
    char path[] = "/tmp/tickprof-test-XXXXXX";
    int profile = mkstemp(path);
    struct control *control = control_create(
        &(struct control_options){bench->collector, profile, path, .duration_ns = 20 * NS_PER_MS});
    uint64_t start_ns = clock_now_ns();
    control_start(control, 0, start_ns);
    supervisor_run(&(struct supervisor){.capabilities = &(struct capabilities){.main_process = MAIN_NONE},
                                        .sources = &bench->sources,
                                        .collector = bench->collector,
                                        .control = control});
    control_free(control);
    close(profile);
    unlink(path);

    assert_true(clock_now_ns() - start_ns >= 20 * NS_PER_MS);
    for (struct fake *fake = bench->fakes; fake < bench->fakes + COUNT_OF(bench->fakes); fake++)
        assert_true(fake->poll_count && fake->is_finished && fake->is_detached);
}

enum { PARENT = 1, CHILD = 3, GRANDCHILD = 5, SIBLING = 7 }; // Each is its own pid too.

// An event's tid is its expected rank.
#define EVENT(rank, process, time, kind, ...)                                                                \
    { .type = (kind), .tid = (rank), .time_ns = (time), .process_id = (process), __VA_ARGS__ }

static void restore(struct reaping_order *order, const struct event *events, size_t count,
                    const size_t *starts, size_t lane_count) {
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    for (size_t index = 0; index < count; index++) batch_add(batch, &events[index]);
    reaping_order_restore(order, batch, starts, lane_count);
    batch_sort(batch);
    assert_int_equal(batch->events.count, count);
    for (size_t index = 0; index < count; index++) assert_int_equal(batch->events.items[index].tid, index);
    batch_free(batch);
}

static void a_child_in_another_pool_ends_before_it_is_reaped(void **state) {
    (void)state;
    struct reaping_order order = {0};
    const struct event births[] = {EVENT(0, PARENT, 1, EVENT_CHILD, .child = {CHILD, CHILD}),
                                   EVENT(1, CHILD, 2, EVENT_CHILD, .child = {GRANDCHILD, GRANDCHILD})};
    restore(&order, births, COUNT_OF(births), (size_t[]){0}, 1);

    const struct event ends[] = {EVENT(4, PARENT, 11, EVENT_FORK, .child = {SIBLING, 0}),
                                 EVENT(3, PARENT, 10, EVENT_REAPED, .reaped.pid = CHILD),
                                 EVENT(7, PARENT, 50, EVENT_EXIT, .exit.code = 0),

                                 EVENT(1, CHILD, 20, EVENT_REAPED, .reaped.pid = GRANDCHILD),
                                 EVENT(2, CHILD, 21, EVENT_EXIT, .exit.code = 0),

                                 EVENT(0, GRANDCHILD, 30, EVENT_EXIT, .exit.code = 0),
                                 EVENT(6, SIBLING, 31, EVENT_EXIT, .exit.code = 0),

                                 EVENT(5, SIBLING, 12, EVENT_THREAD_BEGIN, .cpu_ns = 0)};
    restore(&order, ends, COUNT_OF(ends), (size_t[]){0, 3, 5, 7}, 4);
    assert_int_equal(order.children.count, 0);
    reaping_order_free(&order);
}

static void waiting_for_a_child_puts_no_effect_before_its_cause(void **state) {
    (void)state;
    struct reaping_order order = {0};
    const struct event events[] = {EVENT(0, PARENT, 1, EVENT_CHILD, .child = {CHILD, CHILD}),
                                   EVENT(4, PARENT, 10, EVENT_REAPED, .reaped.pid = CHILD),

                                   EVENT(2, SIBLING, 12, EVENT_THREAD_END, .cpu_ns = 0),
                                   EVENT(3, CHILD, 13, EVENT_EXIT, .exit.code = 0),

                                   EVENT(1, SIBLING, 11, EVENT_THREAD_BEGIN, .cpu_ns = 0)};
    restore(&order, events, COUNT_OF(events), (size_t[]){0, 2, 4}, 3);
    reaping_order_free(&order);
}

static void processes_that_claim_to_reap_each_other_lose_no_event(void **state) {
    (void)state;
    struct reaping_order order = {0};
    const struct event events[] = {EVENT(0, PARENT, 1, EVENT_CHILD, .child = {CHILD, CHILD}),
                                   EVENT(3, PARENT, 3, EVENT_REAPED, .reaped.pid = CHILD),
                                   EVENT(1, CHILD, 2, EVENT_CHILD, .child = {PARENT, PARENT}),
                                   EVENT(2, CHILD, 4, EVENT_REAPED, .reaped.pid = PARENT)};
    restore(&order, events, COUNT_OF(events), (size_t[]){0, 2}, 2);
    reaping_order_free(&order);
}

#define WITH_SOURCES(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_batch_never_moves_its_memory_and_uses_it_again),
        cmocka_unit_test(the_queue_keeps_order_and_counts_a_batch_until_it_returns),
        WITH_SOURCES(posted_and_drained_events_come_in_order_of_time),
        WITH_SOURCES(a_pause_in_one_source_reaches_the_other),
        WITH_SOURCES(a_backlog_costs_samples_and_no_other_events),
        WITH_SOURCES(a_run_without_a_main_process_ends_with_its_collection),
        cmocka_unit_test(a_child_in_another_pool_ends_before_it_is_reaped),
        cmocka_unit_test(waiting_for_a_child_puts_no_effect_before_its_cause),
        cmocka_unit_test(processes_that_claim_to_reap_each_other_lose_no_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
