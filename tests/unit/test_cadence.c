#include "base/clock.h"
#include "metrics/step/cadence.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TRIALS = 100 };

struct sleeper {
    double hertz;
    double jitter; // Of each period, as a share of it. Negative for sleeps at random times.
    unsigned timer_waits, pipe_waits;
    bool is_crowded;
};

static unsigned short seed[3] = {1, 2, 3};

static double next_period(const struct sleeper *sleeper) {
    double chance = erand48(seed);
    return (sleeper->jitter < 0 ? -log(1 - chance) : 1 + sleeper->jitter * (2 * chance - 1)) / sleeper->hertz;
}

static bool is_steady(struct sleeper sleeper) {
    struct cadence cadence = {.timer_waits = sleeper.timer_waits, .pipe_waits = sleeper.pipe_waits};
    double now = 0, next_sleep = next_period(&sleeper);
    for (uint64_t sleeps = 0; cadence.verdict == CADENCE_OPEN;) {
        assert_true(cadence.count < CADENCE_MAX_READINGS);
        now += 2.5 / sleeper.hertz + 0.02 * (1 + erand48(seed));
        for (; next_sleep < now; sleeps++) next_sleep += next_period(&sleeper);
        cadence.readings[cadence.count++] =
            (struct cadence_reading){(uint64_t)(now * NS_PER_SECOND), sleeps, 0};
        cadence.verdict = cadence_judge(&cadence, sleeper.is_crowded);
    }
    return cadence.verdict == CADENCE_STEADY;
}

static void loops_are_steady_and_random_requests_are_not(void **state) {
    (void)state;
    static const double rates[] = {10, 30, 144, 344.53, 700, 2000};
    for (size_t index = 0; index < sizeof rates / sizeof *rates; index++)
        for (int trial = 0; trial < TRIALS; trial++) {
            assert_true(is_steady((struct sleeper){.hertz = rates[index], .jitter = 0.1}));
            assert_false(is_steady((struct sleeper){.hertz = rates[index], .jitter = -1}));
        }
}

static void pipelines_and_rapid_switches_are_not(void **state) {
    (void)state;
    assert_false(is_steady((struct sleeper){.hertz = 300, .pipe_waits = 5}));
    assert_false(is_steady((struct sleeper){.hertz = 8000, .timer_waits = 5}));
}

static void on_a_crowded_cpu_sleeping_on_timers_is_enough(void **state) {
    (void)state;
    assert_true(
        is_steady((struct sleeper){.hertz = 300, .jitter = -1, .timer_waits = 5, .is_crowded = true}));
    assert_false(is_steady((struct sleeper){.hertz = 300, .jitter = -1, .is_crowded = true}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_are_steady_and_random_requests_are_not),
        cmocka_unit_test(pipelines_and_rapid_switches_are_not),
        cmocka_unit_test(on_a_crowded_cpu_sleeping_on_timers_is_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
