#include "base/clock.h"
#include "base/memory.h"
#include "metrics/step/history.h"
#include "metrics/step/rhythm.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define TICK_NS (4 * NS_PER_MS)

enum { COLUMNS = 12, TRIALS = 10 };

// The last column shows a loop. The others are ordinary work, which changes at different speeds.
struct scene {
    double hertz, share; // Of the loop, and of its minor part.
    int64_t tick_ns;
    size_t rows;
    bool is_on_ticks;
    bool is_crowded; // Most looks then come just after a tick.
};

static unsigned short seed[3] = {1, 2, 3};

static uint64_t next_time_ns(const struct scene *scene, uint64_t time_ns) {
    if (scene->is_on_ticks) return time_ns + (uint64_t)scene->tick_ns;
    do time_ns += 1 + (uint64_t)(erand48(seed) * TICK_NS);
    while (scene->is_crowded && time_ns % TICK_NS > TICK_NS / 4 && erand48(seed) < 0.8);
    return time_ns;
}

static struct rhythm observe(struct scene scene) {
    static uint64_t times_ns[SERIES_MAX_ROWS];
    static symbol symbols[SERIES_MAX_ROWS][COLUMNS];
    if (!scene.tick_ns) scene.tick_ns = TICK_NS;
    double offset = scene.is_on_ticks ? 0.01 : erand48(seed);
    for (size_t row = 0; row < scene.rows; row++) {
        times_ns[row] = row ? next_time_ns(&scene, times_ns[row - 1]) : 0;
        for (size_t column = 0; column < COLUMNS - 1; column++) {
            bool changes = !row || erand48(seed) * (double)(1 + column) < 1;
            symbols[row][column] =
                changes ? symbol_of((uint64_t)nrand48(seed) % 3) : symbols[row - 1][column];
        }
        double phase = fmod((double)times_ns[row] / NS_PER_SECOND * scene.hertz + offset, 1);
        symbols[row][COLUMNS - 1] = phase < scene.share;
    }
    return rhythm_find(&(struct series){times_ns, *symbols, scene.rows, COLUMNS, scene.is_on_ticks},
                       scene.tick_ns);
}

static enum rhythm_verdict verdict_on(struct scene scene) {
    struct rhythm rhythm = observe(scene);
    return rhythm_judge(&rhythm);
}

static void loops_in_step_are_certain_at_their_own_rate(void **state) {
    (void)state;
    static const double rates[] = {50, 60, 62.5, 125, 187.5, 250, 1000}, shares[] = {0.05, 0.1, 0.5, 0.9};
    for (size_t rate = 0; rate < COUNT_OF(rates); rate++)
        for (size_t share = 0; share < COUNT_OF(shares); share++) {
            struct rhythm rhythm =
                observe((struct scene){rates[rate], shares[share], .rows = SERIES_MAX_ROWS});
            assert_int_equal(rhythm_judge(&rhythm), RHYTHM_CERTAIN);
            assert_true(fabs(rhythm.hertz - rates[rate]) < 0.01);
        }
}

static void other_ticks_have_rates_of_their_own(void **state) {
    (void)state;
    static const int64_t intervals_ns[] = {10 * NS_PER_MS, 3333333};
    static const double rates[] = {50, 60, 125, 250, 1000};
    for (size_t interval = 0; interval < COUNT_OF(intervals_ns); interval++)
        for (size_t rate = 0; rate < COUNT_OF(rates); rate++)
            assert_int_equal(
                verdict_on((struct scene){rates[rate], 0.1, intervals_ns[interval], .rows = 520}),
                RHYTHM_CERTAIN);
}

static void a_first_check_suspects_a_tenth(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++)
        assert_true(verdict_on((struct scene){trial % 2 ? 50 : 250, 0.1, .rows = 160}) >= RHYTHM_POSSIBLE);
}

static void ticks_alone_show_a_loop_that_they_hit(void **state) {
    (void)state;
    assert_int_equal(verdict_on((struct scene){50, 0.1, .rows = 384, .is_on_ticks = true}), RHYTHM_CERTAIN);
    assert_int_equal(verdict_on((struct scene){125, 0.1, .rows = 384, .is_on_ticks = true}), RHYTHM_CERTAIN);
}

static void ordinary_work_has_no_rhythm(void **state) {
    (void)state;
    for (int trial = 0; trial < TRIALS; trial++) {
        assert_true(verdict_on((struct scene){.rows = 160}) < RHYTHM_LIKELY);
        assert_true(verdict_on((struct scene){.rows = SERIES_MAX_ROWS, .is_crowded = true}) < RHYTHM_LIKELY);
        assert_true(verdict_on((struct scene){.rows = 384, .is_on_ticks = true}) < RHYTHM_LIKELY);
    }
    assert_int_equal(verdict_on((struct scene){.rows = 0}), RHYTHM_NONE);
    assert_int_equal(verdict_on((struct scene){.rows = 1}), RHYTHM_NONE);
}

static void a_loop_that_drifts_through_the_ticks_is_left_alone(void **state) {
    (void)state;
    static const double rates[] = {47, 49.6, 59.6, 123.8, 246, 248, 940};
    for (size_t rate = 0; rate < COUNT_OF(rates); rate++)
        for (size_t rows = 160; rows <= SERIES_MAX_ROWS; rows += 240)
            assert_true(verdict_on((struct scene){rates[rate], 0.2, .rows = rows}) < RHYTHM_LIKELY);
}

static uint64_t add_ticks(struct history *history, size_t count, stack_handle first, unsigned variety) {
    while (count--)
        VECTOR_PUSH(&history->samples, {.time_ns = (history->samples.count + 1) * TICK_NS,
                                        .callers = first + (stack_handle)nrand48(seed) % variety});
    return history->samples.count * TICK_NS;
}

static void a_change_of_work_is_where_other_stacks_end(void **state) {
    (void)state;
    struct history history = {0};
    uint64_t start_up_end_ns = add_ticks(&history, 100, 1, 5);
    assert_int_equal(history_last_change_ns(&history, start_up_end_ns / 2), 0);
    assert_int_equal(history_last_change_ns(&history, start_up_end_ns + 1),
                     start_up_end_ns); // No ticks since.
    add_ticks(&history, 50, 10, 3);
    add_ticks(&history, 1, 99, 1);
    uint64_t recent_ns = add_ticks(&history, 50, 10, 3);
    add_ticks(&history, 100, 10, 3);
    assert_int_equal(history_last_change_ns(&history, recent_ns), start_up_end_ns);
    history_free(&history);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_in_step_are_certain_at_their_own_rate),
        cmocka_unit_test(other_ticks_have_rates_of_their_own),
        cmocka_unit_test(a_first_check_suspects_a_tenth),
        cmocka_unit_test(ticks_alone_show_a_loop_that_they_hit),
        cmocka_unit_test(ordinary_work_has_no_rhythm),
        cmocka_unit_test(a_loop_that_drifts_through_the_ticks_is_left_alone),
        cmocka_unit_test(a_change_of_work_is_where_other_stacks_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
