// The accounts of CPU time, on replayed events.
#include "replay.h"

#include <signal.h>

// Scaling rounds each first sample to a nanosecond.
static void assert_samples_add_up_to(uint64_t total_ns) {
    size_t first_samples = 0;
    VECTOR_EACH (sample, &replay.samples) first_samples += sample->kind == SAMPLE_FIRST;
    assert_in_range(seen_ns(0, NULL), total_ns - first_samples / 2, total_ns + first_samples / 2);
}

static void finish_with_total_ms(unsigned total_ms) {
    replay_finish();
    uint64_t total_ns = 0;
    VECTOR_EACH (period, &replay.periods) total_ns += period->cpu_ns;
    assert_int_equal(total_ns, MS(total_ms));
    assert_samples_add_up_to(total_ns);
}

static void set_paused(bool is_paused) {
    replay.is_paused = is_paused;
    send_event(MAIN, (struct event){.type = is_paused ? EVENT_PAUSE : EVENT_RESUME});
}

static void start_up_and_teardown_get_their_labels(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 10);
    send_exit(MAIN, 41, 0);
    send_reaped(EVENT_FROM_RUNNER, MAIN, 44, 0);
    finish_with_total_ms(44);
    assert_int_equal(seen_ns(MAIN, LABEL_START_UP), MS(1));
    assert_int_equal(seen_ns(MAIN, LABEL_TEARDOWN), MS(3));
    assert_int_equal(seen_ns(MAIN, LABEL_UNSAMPLED), 0);
    assert_false(replay.periods.items[0].cpu_is_lower_bound);
}

static void a_large_difference_is_its_programs_unsampled_time(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_samples(2, 10);
    send_end(MAIN, 2, 141, 0);
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 141);
    finish_with_total_ms(142);
    assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(100));
    assert_int_equal(seen_note("time_unexplained"), 1);
}

static void a_small_difference_with_a_cause_is_too(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_event(2, (struct event){EVENT_GAP, .gap = WIRE_GAP_NO_TIMER});
    send_end(MAIN, 2, 3, 0);
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 3);
    finish_with_total_ms(4);
    assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(2));
    assert_int_equal(seen_note("threads_without_timer"), 1);
    assert_int_equal(seen_note("time_unexplained"), 0);
}

static void what_chance_leaves_over_stays_on_its_process(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_end(MAIN, 2, 4, 0);
    send_fork(MAIN, 3);
    send_samples(3, 1);
    send_end(MAIN, 3, 4, 0);
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 8);
    finish_with_total_ms(9);
    assert_int_equal(seen_ns(0, LABEL_UNSAMPLED), MS(3 - 1));
    assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(3 - 1));
}

static void a_surplus_comes_off_the_first_samples(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 3);
    send_end(EVENT_FROM_RUNNER, MAIN, 10, 0);
    finish_with_total_ms(10);
    assert_int_equal(replay.samples.items[0].value, MS(1));
    assert_int_equal(replay.samples.items[1].value, MS(4));
}

static void a_killed_process_is_settled_by_its_usage(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_samples(2, 5);
    send_end(MAIN, 2, 21, 0);
    send_samples(MAIN, 5);
    send_reaped(EVENT_FROM_RUNNER, MAIN, 44, SIGKILL);
    finish_with_total_ms(44);
    assert_int_equal(seen_process(MAIN).cpu_ns, MS(23));
}

static void unseen_children_are_their_parents_unsampled_time(void **state) {
    (void)state;
    replay_start();
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 50);
    finish_with_total_ms(51);
    assert_int_equal(seen_ns(MAIN, LABEL_UNSAMPLED), MS(50));
    assert_int_equal(seen_note("children_unseen"), 1);
}

static void an_unseen_end_makes_the_total_a_lower_bound(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 2);
    replay.is_gone[MAIN] = true;
    finish_with_total_ms(9);
    assert_true(replay.periods.items[0].cpu_is_lower_bound);
}

static void an_impossible_sample_is_damage(void **state) {
    (void)state;
    replay_start();
    send_event(MAIN, (struct event){EVENT_SAMPLE, .sample.value = MS(1000)});
    send_event(MAIN, (struct event){EVENT_SAMPLE, .sample.value = -1});
    send_end(EVENT_FROM_RUNNER, MAIN, 1, 0);
    finish_with_total_ms(1);
    assert_int_equal(seen_note("pool_damaged"), 2);
}

static void pauses_are_left_out(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 5);
    set_paused(true);
    send_fork(MAIN, 2);
    send_samples(2, 5);
    send_end(MAIN, 2, 23, 0);
    send_samples(MAIN, 5);
    set_paused(false);
    send_samples(MAIN, 5);
    send_end(EVENT_FROM_RUNNER, MAIN, 1 + 60 + 100, 23); // Half of its life was paused.
    finish_with_total_ms(1 + 40 + 50);
    assert_int_equal(seen_process(2).cpu_ns, 0);
    assert_int_equal(seen_ns(MAIN, LABEL_UNSAMPLED), MS(50));
}

enum { STEPS = 4 };

// Bit N of `ends` ends a period after step N. Each period must be whole by itself.
static void end_step(unsigned ends, int step) {
    if (!(ends >> step & 1)) return;
    recorder_end_period(replay.recorder);
    uint64_t total_ns = 0;
    VECTOR_EACH (period, &replay.periods) total_ns += period->cpu_ns;
    assert_samples_add_up_to(total_ns);
}

static void periods_add_up_to_one_settlement(void **state) {
    for (unsigned ends = 0; ends < 1 << STEPS; ends++) {
        replay_start();
        send_fork(MAIN, 2);
        send_samples(MAIN, 10);
        replay.clocks_ns[MAIN] = MS(43), replay.clocks_ns[2] = MS(31);
        end_step(ends, 0);
        send_fork(MAIN, 3);
        send_samples(3, 1);
        send_end(MAIN, 3, 3, 0);
        replay.clocks_ns[2] = MS(61);
        end_step(ends, 1);
        send_program(2, EVENT_EXEC, "/bin/next", 66);
        end_step(ends, 2);
        send_program(2, EVENT_BEGIN, "/bin/next", 68);
        send_samples(2, 5);
        replay.clocks_ns[2] = MS(88);
        end_step(ends, 3);
        send_exit(2, 88, 0);
        send_reaped(MAIN, 2, 90, 0);
        send_end(EVENT_FROM_RUNNER, MAIN, 43, 93);
        finish_with_total_ms(136);
        assert_int_equal(seen_ns(0, LABEL_START_UP), MS(1 + 1 + 1 + 2));
        assert_int_equal(seen_ns(0, LABEL_TEARDOWN), MS(2));
        assert_int_equal(seen_ns(2, LABEL_UNSAMPLED), MS(65));
        assert_int_equal(seen_process(2).cpu_ns, MS(90));
        assert_int_equal(seen_note("time_unexplained"), 1);
        assert_int_equal(replay_clear(state), 0);
    }
}

static void unsampled_time_lies_in_the_period_that_spent_it(void **state) {
    (void)state;
    replay_start();
    send_samples(MAIN, 10);
    replay.clocks_ns[MAIN] = MS(141);
    recorder_end_period(replay.recorder);
    send_samples(MAIN, 10);
    send_end(EVENT_FROM_RUNNER, MAIN, 181, 0);
    finish_with_total_ms(181);
    assert_int_equal(replay.periods.items[0].cpu_ns, MS(141));
    assert_int_equal(replay.periods.items[1].start_ns, replay.periods.items[0].end_ns);
}

static void a_surplus_waits_for_a_period_with_first_samples(void **state) {
    (void)state;
    replay_start();
    send_fork(MAIN, 2);
    send_samples(2, 1);
    recorder_end_period(replay.recorder);
    send_end(MAIN, 2, 3, 0);
    end_step(1, 0);
    send_samples(MAIN, 1);
    send_end(EVENT_FROM_RUNNER, MAIN, 5, 3);
    finish_with_total_ms(8);
    assert_true(replay.periods.items[2].first_sample_scale == 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        REPLAY_TEST(start_up_and_teardown_get_their_labels),
        REPLAY_TEST(a_large_difference_is_its_programs_unsampled_time),
        REPLAY_TEST(a_small_difference_with_a_cause_is_too),
        REPLAY_TEST(what_chance_leaves_over_stays_on_its_process),
        REPLAY_TEST(a_surplus_comes_off_the_first_samples),
        REPLAY_TEST(a_killed_process_is_settled_by_its_usage),
        REPLAY_TEST(unseen_children_are_their_parents_unsampled_time),
        REPLAY_TEST(an_unseen_end_makes_the_total_a_lower_bound),
        REPLAY_TEST(an_impossible_sample_is_damage),
        REPLAY_TEST(pauses_are_left_out),
        REPLAY_TEST(periods_add_up_to_one_settlement),
        REPLAY_TEST(unsampled_time_lies_in_the_period_that_spent_it),
        REPLAY_TEST(a_surplus_waits_for_a_period_with_first_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
