// The names of the kernel's events, the scaling of their counts, and the weights of samples in several tiers.
#include "base/clock.h"
#include "domain/counter.h"
#include "sources/counters/reading.h"
#include "sources/counters/tiers.h"

#include <linux/perf_event.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

static void assert_named(const char *given, const char *name, uint32_t type, uint64_t config) {
    struct counter counter, again;
    assert_true(counter_find(given, &counter));
    assert_string_equal(counter.name, name);
    assert_int_equal(counter.type, type);
    assert_int_equal(counter.config, config);
    assert_true(counter_find(counter.name, &again) && again.config == config);
}

static void names_are_those_of_perf(void **state) {
    (void)state;
    assert_named("CPU_Cycles", "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    assert_named("branch-misses", "branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
    assert_named("cs", "context-switches", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    assert_named("l1d-loads", "L1-dcache-loads", PERF_TYPE_HW_CACHE, 0);
    assert_named("L1-icache-misses", "L1-icache-load-misses", PERF_TYPE_HW_CACHE, 0x10001);
    assert_named("llc-write-miss", "LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102);
    assert_named("dTLB-prefetches", "dTLB-prefetches", PERF_TYPE_HW_CACHE, 0x203);
    assert_named("branch-load-misses", "branch-load-misses", PERF_TYPE_HW_CACHE, 0x10005);
    assert_named("R0x1C2", "r01c2", PERF_TYPE_RAW, 0x1c2);
    assert_named("rffffffffffffffff", "rffffffffffffffff", PERF_TYPE_RAW, UINT64_MAX);
    const char *const wrong[] = {"",           "r",          "r0x", "r10000000000000000", "LLC", "LLC-",
                                 "LLC-loads-", "LLC-loadsx", "cpu"};
    for (size_t index = 0; index < sizeof wrong / sizeof *wrong; index++)
        assert_false(counter_find(wrong[index], &(struct counter){0}));
}

static void a_list_has_each_event_once_and_is_bounded(void **state) {
    (void)state;
    struct counter_list list = {0};
    struct error error;
    assert_true(counter_list_parse(&list, "faults , r1,page-faults,r01", &error));
    assert_int_equal(list.count, 2);
    assert_false(counter_list_parse(&list, "faults:u", &error));
    for (int code = 2; code <= COUNTER_MAX; code++) {
        char name[16];
        snprintf(name, sizeof name, "r%x", code);
        assert_int_equal(counter_list_parse(&list, name, &error), code < COUNTER_MAX);
    }
}

static void a_thread_that_changes_cpus_is_not_multiplexed(void **state) {
    (void)state;
    struct reading sum = {0};
    reading_add_cpu(&sum, (struct reading){300, 1000, 250});
    reading_add_cpu(&sum, (struct reading){900, 1001, 750});
    assert_true(reading_share(sum) == 1);
    assert_int_equal(reading_scale(sum, sum.value), 1200);
}

static void a_multiplexed_count_is_scaled(void **state) {
    (void)state;
    struct reading first = {0}, sum = {0};
    reading_add_cpu(&first, (struct reading){100, 1000, 100});
    reading_add_cpu(&first, (struct reading){150, 1000, 150});
    reading_add(&sum, first);
    reading_add(&sum, (struct reading){250, 1000, 250});
    assert_true(reading_share(sum) == 0.25);
    assert_int_equal(reading_scale(sum, sum.value), 2000);
}

static void a_counter_that_never_ran_has_no_share(void **state) {
    (void)state;
    assert_true(reading_share((struct reading){0, 1000, 0}) == 0);
    assert_int_equal(reading_scale((struct reading){0, 1000, 0}, 0), 0);
    assert_true(reading_scale((struct reading){1, UINT64_MAX, 1}, UINT64_MAX) > 0);
}

// The finer tiers fail one after the other, wherever they are in their periods.
static void no_event_counts_twice(void **state) {
    (void)state;
    enum { COARSE_PERIOD = 100, EVENTS = 3000 };
    for (int64_t last_of_finest = 1; last_of_finest < 300; last_of_finest++) {
        const int64_t last[TIER_COUNT] = {EVENTS, 7 * last_of_finest, 3 * last_of_finest, last_of_finest};
        struct tier_coverage coverage = {{true, true, true, true}, {0}};
        int64_t sum = 0;
        for (int64_t event = 1; event <= EVENTS; event++) {
            for (enum tier tier = TIER_COUNT; tier-- > 0;) {
                int64_t period = tier == TIER_FREQUENCY ? COARSE_PERIOD : (int64_t)tier_period(tier);
                if (event > last[tier])
                    coverage.is_complete[tier] = false;
                else if (event % period == 0)
                    sum += tier_weigh(&coverage, tier, period);
            }
            if (event <= last_of_finest) assert_int_equal(sum, event);
        }
        assert_in_range(sum, EVENTS - 31 - 7, EVENTS); // Each change can miss a finer period.
    }
}

static void a_tier_rests_after_an_overflow_or_its_allowance(void **state) {
    (void)state;
    struct tier_allowance allowance = {0};
    uint64_t now_ns = NS_PER_SECOND;
    for (int second = 0; second < 100; second++)
        assert_false(tier_review(&allowance, 100, false, now_ns += NS_PER_SECOND));
    assert_true(tier_review(&allowance, 1, true, now_ns) && allowance.is_resting);
    assert_false(tier_review(&allowance, 0, true, now_ns += NS_PER_SECOND));
    assert_true(tier_review(&allowance, 0, false, now_ns += 60 * NS_PER_SECOND) && !allowance.is_resting);
    assert_true(tier_review(&allowance, 5000, false, now_ns) && allowance.is_resting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_those_of_perf),
        cmocka_unit_test(a_list_has_each_event_once_and_is_bounded),
        cmocka_unit_test(a_thread_that_changes_cpus_is_not_multiplexed),
        cmocka_unit_test(a_multiplexed_count_is_scaled),
        cmocka_unit_test(a_counter_that_never_ran_has_no_share),
        cmocka_unit_test(no_event_counts_twice),
        cmocka_unit_test(a_tier_rests_after_an_overflow_or_its_allowance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
