// The choice of blocks is without bias, however the windows change.
#include "companions/heap/own_memory.h"
#include "companions/heap/strata.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { STRATUM = 5, TRIALS = 20000, BLOCKS = 60 };

static struct wire_settings settings;
static struct wire_heap_table table;
static struct strata strata;
static uint64_t clock_ns;

static uint64_t now_ns(void) { return clock_ns; }

static uint64_t new_id(void) { return 1; }

const struct host *ledger_host = &(struct host){.settings = &settings, .now_ns = now_ns, .new_id = new_id};

void own_memory_adopt(void *start, size_t size) { (void)start, (void)size; }

void own_memory_populate(void *start, size_t size) { (void)start, (void)size; }

void own_memory_clear(void *start, size_t size) { memset(start, 0, size); }

static void start_afresh(void) {
    strata.countdowns[STRATUM] = 0;
    strata.windows[STRATUM] = (struct window){0};
    table.debt_ns = 0;
    strata_on_fork_in_child();
}

// From 8 bytes to 128 KB, in a fixed order.
static uint64_t cost_of(size_t block) { return UINT64_C(8) << block * 11 % 15; }

// Each sample raises the price and the stratum's worth, and now and then the debt is paid off.
static void assert_each_block_is_unbiased(void) {
    double sums[BLOCKS] = {0}, squares[BLOCKS] = {0};
    for (int trial = 0; trial < TRIALS; trial++) {
        start_afresh();
        for (size_t block = 0; block < BLOCKS; block++) {
            if (block % 20 == 0) table.debt_ns = block % 40 ? 0 : 8000000;
            clock_ns += block % 2 ? 100 : 20000000;
            uint64_t chosen = strata_choose(&strata, STRATUM, cost_of(block), &table).cost;
            assert_true(!chosen || chosen >= cost_of(block));
            assert_in_range(strata.countdowns[STRATUM], 0, STRATA_LARGE_BYTES - 1);
            if (chosen) table.debt_ns += 300000;
            strata_change_live(STRATUM, block % 3 ? 0 : (int64_t)chosen);
            sums[block] += (double)chosen;
            squares[block] += (double)chosen * (double)chosen;
        }
    }
    for (size_t block = 0; block < BLOCKS; block++) {
        bool has_enough_samples = cost_of(block) >= 1024;
        double error = sums[block] - (double)(TRIALS * cost_of(block));
        assert_true(!has_enough_samples || fabs(error) < 4 * sqrt(squares[block]));
    }
}

static void automatic_windows_are_unbiased(void **state) {
    (void)state;
    settings.memory_interval = WIRE_INTERVAL_AUTOMATIC;
    assert_each_block_is_unbiased();
}

static void fixed_windows_are_unbiased(void **state) {
    (void)state;
    settings.memory_interval = 50000;
    assert_each_block_is_unbiased();
}

static void a_stream_is_wrong_by_less_than_a_window(void **state) {
    (void)state;
    settings.memory_interval = 1000;
    start_afresh();
    for (int64_t block = 0, error = 0; block < 100000; block++) {
        uint64_t cost = strata_cost((size_t)block % 700);
        error += (int64_t)(strata_choose(&strata, STRATUM, cost, &table).cost - cost);
        assert_true(labs(error) < 1000);
    }
}

static void a_leak_is_within_a_few_percent_at_the_highest_price(void **state) {
    (void)state;
    settings.memory_interval = WIRE_INTERVAL_AUTOMATIC;
    for (int trial = 0; trial < 100; trial++) {
        start_afresh();
        table.debt_ns = UINT32_MAX;
        uint64_t total = 0, found = 0;
        for (uint64_t cost = strata_cost(1000); total < 5000000; total += cost) {
            uint64_t chosen = strata_choose(&strata, STRATUM, cost, &table).cost;
            strata_change_live(STRATUM, (int64_t)chosen);
            found += chosen;
        }
        assert_in_range(found, total - total / 25, total + total / 25);
    }
}

static void large_blocks_are_kept_at_any_interval_and_all_at_zero(void **state) {
    (void)state;
    start_afresh();
    table.large_debt_ns = UINT64_MAX;
    settings.memory_interval = UINT64_C(1) << 60;
    uint64_t large = strata_cost(STRATA_LARGE_BYTES);
    for (int block = 0; block < 1000; block++) {
        strata_choose(&strata, STRATUM, strata_cost(100), &table);
        assert_int_equal(strata_choose(&strata, STRATUM, large, &table).cost, large);
    }
    start_afresh();
    settings.memory_interval = 0;
    for (size_t size = 0; size < 1000; size++)
        assert_int_equal(strata_choose(&strata, STRATUM, strata_cost(size), &table).cost, strata_cost(size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(automatic_windows_are_unbiased),
        cmocka_unit_test(fixed_windows_are_unbiased),
        cmocka_unit_test(a_stream_is_wrong_by_less_than_a_window),
        cmocka_unit_test(a_leak_is_within_a_few_percent_at_the_highest_price),
        cmocka_unit_test(large_blocks_are_kept_at_any_interval_and_all_at_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
