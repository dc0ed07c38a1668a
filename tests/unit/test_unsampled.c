// Where, when and why time has no samples, on replayed events and made-up clocks.
#include "replay.h"

#include <signal.h>

enum { WORKER = 77, ROUND_MS = 20 };

// The main process's second thread, if its clock is not zero.
static struct thread_reading worker;
static char message[1024];

static void list_threads(pid_t pid, thread_reading_list *list) {
    uint64_t others_ns = pid == PID(MAIN) ? worker.cpu_ns : 0;
    VECTOR_PUSH(list, {pid, pid, .cpu_ns = kernel_cpu_ns(pid) - others_ns, .turns = 1});
    if (others_ns) VECTOR_PUSH(list, {WORKER, WORKER, worker.cpu_ns, .turns = worker.turns});
}

static void examine_thread(pid_t pid, struct thread_reading *thread) {
    (void)pid;
    if (thread->tid == WORKER) *thread = worker;
    thread->is_examined = true;
}

static uint64_t thread_cpu_ns(pid_t pid, pid_t tid) {
    return tid == WORKER ? worker.cpu_ns : kernel_cpu_ns(pid);
}
static uint64_t children_cpu_ns(pid_t pid) { return (void)pid, 0; }

static void keep_note(struct sink *sink, const struct note *note) {
    see_note(sink, note);
    if (strncmp(note->name, "time_", strlen("time_")) == 0)
        snprintf(message, sizeof message, "%s", note->message);
}

static void start(void) {
    struct recorder_options options = replay_options();
    struct process_probe probe = *options.probe;
    probe.list_threads = list_threads;
    probe.examine_thread = examine_thread;
    probe.thread_cpu_ns = thread_cpu_ns;
    probe.children_cpu_ns = children_cpu_ns;
    options.probe = &probe;
    replay_open(NULL, options);
    replay.sink.put_note = keep_note;
    worker = (struct thread_reading){.tid = WORKER, .own_tid = WORKER};
    *message = '\0';
    replay.clocks_ns[MAIN] = MS(1);
    send_program(MAIN, EVENT_BEGIN, "/bin/main", 1);
}

static void sleep_ms(unsigned count) {
    for (; count; count -= ROUND_MS) pass_ms(ROUND_MS);
}

// The worker runs without a sample, in turns of that length.
static void work_ms(unsigned count, unsigned turn_ms) {
    for (; count; count -= ROUND_MS) {
        worker.cpu_ns += MS(ROUND_MS);
        worker.turns += ROUND_MS / turn_ms;
        replay.clocks_ns[MAIN] += MS(ROUND_MS);
        pass_ms(ROUND_MS);
    }
}

static void begin_worker(void) { send_event(MAIN, (struct event){EVENT_THREAD_BEGIN, .tid = WORKER}); }

static void send_worker_sample(unsigned ms) {
    send_event(MAIN, (struct event){EVENT_SAMPLE, WORKER, .sample.value = (int64_t)MS(ms)});
}

static void finish(unsigned children_ms) {
    send_end(EVENT_FROM_RUNNER, MAIN, (unsigned)(replay.clocks_ns[MAIN] / MS(1)), children_ms);
    replay_finish();
}

// With that label, between two times of the run. Zero stands for any thread.
static long ms_between(int tid, const char *label, unsigned from_ms, unsigned to_ms) {
    double sum_ns = 0, from_ns = (double)(START_NS + MS(from_ms)), to_ns = (double)(START_NS + MS(to_ms));
    VECTOR_EACH (sample, &replay.samples) {
        if ((tid && sample->tid != tid) || strcmp(sample->stack, label) != 0) continue;
        double end_ns = (double)sample->time_ns + 1, start_ns = (double)sample->start_ns;
        sum_ns += (double)sample->value * fmax(0, fmin(end_ns, to_ns) - fmax(start_ns, from_ns)) /
                  (end_ns - start_ns);
    }
    return lround(sum_ns / NS_PER_MS);
}

static void assert_says(const char *words) {
    if (!strstr(message, words)) fail_msg("\"%s\" is not in \"%s\"", words, message);
}

static void blocked_time_is_not_the_late_samples(void **state) {
    (void)state;
    start();
    begin_worker();
    sleep_ms(1000);
    worker.holds_tick = true;
    work_ms(2000, 20);
    worker.holds_tick = false;
    send_worker_sample(2000);
    sleep_ms(3000);
    finish(0);
    assert_in_range(ms_between(WORKER, LABEL_UNSAMPLED, 1000, 3000), 2000 - 2 * INTERVAL_MS, 2000);
    assert_int_equal(seen_ns(0, NULL), MS(2001));
    assert_says("signal was blocked");
    assert_int_equal(seen_note("time_unexplained"), 1);
}

static void a_long_system_call_keeps_its_sample(void **state) {
    (void)state;
    start();
    begin_worker();
    work_ms(2000, 20);
    send_worker_sample(2000);
    sleep_ms(200);
    finish(0);
    assert_int_equal(seen_ns(0, LABEL_UNSAMPLED), 0);
    assert_string_equal(message, "");
}

// The fine clock misses the kernel's time, and a tick may make up for that long after other ticks have come.
// Readings find the thread in the handler, with the next signal pending.
static void kernel_time_that_a_late_tick_takes_counts_once(void **state) {
    (void)state;
    enum { ROUNDS = 200, ROUNDS_A_MISS = 5, LATE_MS = ROUNDS / ROUNDS_A_MISS };
    start();
    begin_worker();
    sleep_ms(100);
    worker.holds_tick = true;
    for (unsigned round = 0; round < ROUNDS + 20; round++) {
        bool misses = round < ROUNDS && round % ROUNDS_A_MISS == 0;
        unsigned tick_ms = round == ROUNDS + 10 ? LATE_MS + 1 : 1, fine_ms = ROUND_MS - 1 - misses;
        send_event(MAIN, (struct event){EVENT_SAMPLE, WORKER,
                                        .sample = {.value = (int64_t)MS(fine_ms), .is_fine = true}});
        send_worker_sample(tick_ms);
        work_ms(ROUND_MS, ROUND_MS);
    }
    finish(0);
    assert_int_equal(seen_ns(0, NULL), replay.clocks_ns[MAIN]);
    assert_int_equal(seen_ns(0, LABEL_UNSAMPLED), 0);
}

static void the_cause_follows_from_the_evidence(void **state) {
    static const struct {
        bool is_announced, is_traced;
        unsigned turn_ms;
        int gap;
        const char *words;
    } cases[] = {{true, false, 1, -1, "shorter than a kernel tick"},
                 {true, true, 20, -1, "a tracer"},
                 {true, false, 20, -1, "did not reach"},
                 {false, false, 20, -1, "past libc"},
                 {true, false, 20, WIRE_GAP_OWN_SIGPROF, "own SIGPROF"},
                 {true, false, 20, WIRE_GAP_USER_CHANGED, "changed user"},
                 {true, false, 20, WIRE_GAP_MEMORY_LIMIT, "limit on memory"}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        start();
        if (cases[index].is_announced) begin_worker();
        if (cases[index].gap >= 0)
            send_event(MAIN, (struct event){EVENT_GAP, WORKER, .gap = (enum wire_gap_cause)cases[index].gap});
        worker.is_traced = cases[index].is_traced;
        work_ms(1000, cases[index].turn_ms);
        sleep_ms(3000);
        work_ms(500, cases[index].turn_ms);
        finish(0);
        assert_in_range(ms_between(WORKER, LABEL_UNSAMPLED, 0, 1000), 995, 1000);
        assert_in_range(ms_between(WORKER, LABEL_UNSAMPLED, 4000, 4501), 495, 500);
        assert_int_equal(seen_ns(0, NULL), MS(1501));
        assert_says(cases[index].words);
        assert_null(strstr(message, "of it is in"));
        assert_int_equal(replay_clear(state), 0);
    }
}

static void a_long_run_keeps_its_detail(void **state) {
    (void)state;
    start();
    begin_worker();
    for (int round = 0; round < 200; round++) work_ms(200, 1), sleep_ms(800);
    finish(0);
    for (unsigned second = 0; second < 200; second++)
        assert_int_equal(ms_between(0, LABEL_UNSAMPLED, 1000 * second + 280, 1000 * second + 920), 0);
    assert_int_equal(seen_ns(0, LABEL_UNSAMPLED), MS(200 * 200));
}

static void time_in_a_pause_is_left_out(void **state) {
    (void)state;
    start();
    work_ms(1000, 20);
    replay.is_paused = true;
    send_event(MAIN, (struct event){.type = EVENT_PAUSE});
    work_ms(600, 20);
    sleep_ms(2000);
    replay.is_paused = false;
    send_event(MAIN, (struct event){.type = EVENT_RESUME});
    sleep_ms(1000);
    finish(0);
    assert_int_equal(ms_between(0, LABEL_UNSAMPLED, 0, 1001), 1000);
    assert_int_equal(replay.periods.items[0].cpu_ns, seen_ns(0, NULL));
    assert_int_equal(lround((double)seen_ns(0, NULL) / NS_PER_MS), 1001);
}

// It works for 1 ms after its start-up, and every so many have a sample.
static void run_children(unsigned count, unsigned sampled_every) {
    for (unsigned index = 1; index <= count; index++) {
        replay.is_gone[2] = false;
        send_fork(MAIN, 2);
        pass_ms(2);
        if (sampled_every && index % sampled_every == 0)
            send_event(2, (struct event){EVENT_SAMPLE, .sample.value = MS(INTERVAL_MS)});
        send_end(MAIN, 2, 2, 0);
    }
}

static void chance_cancels_and_the_rest_stays_where_it_was(void **state) {
    (void)state;
    start();
    run_children(100, 0);
    run_children(2000, INTERVAL_MS);
    sleep_ms(1000);
    finish(2 * 2100);
    assert_int_equal(seen_ns(0, LABEL_UNSAMPLED), MS(100));
    assert_int_equal(ms_between(PID(2), LABEL_UNSAMPLED, 0, 201), 100);
    assert_true(replay.periods.items[0].first_sample_scale == 1);
}

static void short_processes_are_named_and_not_kept(void **state) {
    (void)state;
    start();
    run_children(3000, 0);
    assert_in_range(replay.held.count, 0, 3 * 1024 + 3);
    finish(2 * 3000);
    assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(3000));
    assert_says("processes ended before their first sample");
    assert_int_equal(seen_note("time_unsampled"), 1);
}

static void a_slow_start_up_and_an_early_teardown_lie_where_they_were(void **state) {
    (void)state;
    start();
    send_fork(MAIN, 2);
    replay.clocks_ns[2] = MS(1);
    sleep_ms(1000);
    send_program(2, EVENT_EXEC, "/bin/next", 1);
    for (int round = 0; round < 10; round++) replay.clocks_ns[2] += MS(ROUND_MS), pass_ms(ROUND_MS);
    sleep_ms(1000);
    send_program(2, EVENT_BEGIN, "/bin/next", 201);
    send_exit(2, 201, 0);
    sleep_ms(900);
    send_reaped(MAIN, 2, 231, 0);
    finish(231);
    assert_int_equal(ms_between(PID(2), LABEL_START_UP, 0, 1), 1);
    assert_in_range(ms_between(PID(2), LABEL_START_UP, 1000, 1200), 195, 200);
    assert_int_equal(ms_between(PID(2), LABEL_TEARDOWN, 2200, 2300), 30);
}

static void a_death_is_teardown(void **state) {
    (void)state;
    start();
    begin_worker();
    worker.is_dying = true;
    work_ms(400, 20);
    send_reaped(EVENT_FROM_RUNNER, MAIN, 401, SIGKILL);
    replay_finish();
    assert_int_equal(seen_ns(0, LABEL_TEARDOWN), MS(400));
    assert_string_equal(message, "");
}

static void a_slow_attach_counts_nothing_from_before(void **state) {
    (void)state;
    struct recorder_options options = replay_options();
    options.capabilities.has_older_processes = true;
    replay_open(NULL, options);
    replay.clocks_ns[MAIN] = MS(5000);
    sleep_ms(200);
    send_event(MAIN, (struct event){EVENT_BEGIN, .program = {.cpu_ns = MS(5000),
                                                             .path = "main",
                                                             .pid = PID(MAIN),
                                                             .is_placed = true,
                                                             .is_late = true,
                                                             .is_older = true}});
    work_ms(200, 20);
    sleep_ms(1000);
    replay_finish();
    assert_int_equal(replay.periods.items[0].cpu_ns, MS(200));
    assert_in_range(ms_between(0, LABEL_UNSAMPLED, 200, 400), 195, 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REPLAY_TEST(blocked_time_is_not_the_late_samples),
        REPLAY_TEST(a_long_system_call_keeps_its_sample),
        REPLAY_TEST(kernel_time_that_a_late_tick_takes_counts_once),
        REPLAY_TEST(the_cause_follows_from_the_evidence),
        REPLAY_TEST(a_slow_attach_counts_nothing_from_before),
        REPLAY_TEST(a_death_is_teardown),
        REPLAY_TEST(a_long_run_keeps_its_detail),
        REPLAY_TEST(time_in_a_pause_is_left_out),
        REPLAY_TEST(chance_cancels_and_the_rest_stays_where_it_was),
        REPLAY_TEST(short_processes_are_named_and_not_kept),
        REPLAY_TEST(a_slow_start_up_and_an_early_teardown_lie_where_they_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
