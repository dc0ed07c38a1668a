// A thread's time from before its move to the fine clock, as a profile holds it afterwards.
#include "replay.h"

#include "store/sink/profile_sink.h"

#include <sqlite3.h>
#include <unistd.h>

enum function { LOOP, LOAD, SERVE, TIDY, SAVE, FUNCTION_COUNT };
enum { CODE = 0x1000, CODE_BYTES = 0x100 };

static const char *const names[] = {"main", "load", "serve", "tidy", "save"};
static char path[64];
static struct writer *writer;
static struct profile_sink *sink;
static unsigned cpu_ms;

static uint64_t address_of(enum function function) { return CODE + (uint64_t)function * CODE_BYTES; }

static void start(void) {
    struct error error;
    snprintf(path, sizeof path, "/tmp/tickprof-estimates-%d.db", getpid());
    assert_non_null(writer = writer_create(path, true, &error));
    replay_open(profile_sink_interface(sink = profile_sink_create(writer)), replay_options());
    send_program(MAIN, EVENT_BEGIN, "/bin/main", cpu_ms = 1);
    send_event(MAIN, (struct event){EVENT_CODE_ADD, .code = {CODE, address_of(FUNCTION_COUNT), .path = "",
                                                             .kind = WIRE_CODE_ANONYMOUS}});
    for (enum function each = 0; each < FUNCTION_COUNT; each++)
        send_event(MAIN, (struct event){EVENT_JIT_CODE,
                                        .jit_code = {address_of(each), names[each], "", .size = CODE_BYTES}});
}

// Each function has its own call in `main`.
static void spend(enum function function, unsigned ms, bool is_fine) {
    unsigned each_ms = is_fine ? 1 : INTERVAL_MS;
    const uint64_t chain[] = {address_of(function), address_of(LOOP) + 8 * (uint64_t)function};
    for (cpu_ms += ms; ms; ms -= each_ms) {
        pass_ms(each_ms);
        send_event(MAIN, (struct event){EVENT_SAMPLE, .sample = {.value = (int64_t)MS(each_ms),
                                                                 .call_chain = chain,
                                                                 .call_chain_count = 2,
                                                                 .mode = MODE_USER,
                                                                 .is_fine = is_fine}});
        if (ms % 400 == 0) recorder_flush(replay.recorder);
    }
}

static void answer(bool is_moved) {
    struct fine_answer answer = {.is_moved = is_moved};
    send_event(MAIN, (struct event){EVENT_FINE_CLOCK, .detail = {&answer, sizeof answer}});
}

static void loop_finely(unsigned ms) {
    for (; ms; ms -= 20) {
        spend(TIDY, 2, true);
        spend(SERVE, 18, true);
    }
}

static void finish(void) {
    struct error error;
    send_end(EVENT_FROM_RUNNER, MAIN, cpu_ms, 0);
    profile_sink_expect_end(sink);
    replay_finish();
    recorder_free(replay.recorder);
    replay.recorder = NULL;
    assert_true(writer_close(writer, &error));
    profile_sink_free(sink);
    writer_free(writer);
}

static int64_t sum_ms(const char *condition) {
    char *sql = memory_format("SELECT round(total(value) / 1e6) FROM all_samples JOIN stacks ON stacks.id = "
                              "stack_id JOIN frames USING "
                              "(location_id) JOIN functions ON functions.id = function_id WHERE %s",
                              condition);
    sqlite3 *database;
    sqlite3_stmt *query;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &query, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    int64_t ms = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(database);
    free(sql);
    return ms;
}

static int clear(void **state) {
    unlink(path);
    return replay_clear(state);
}

static void the_loop_gets_its_true_shares_and_the_loading_keeps_its_samples(void **state) {
    (void)state;
    start();
    spend(LOAD, 1000, false);
    spend(TIDY, 2000, false);
    answer(true);
    loop_finely(2000);
    finish();
    assert_int_equal(sum_ms("name = 'load'"), 1000);
    assert_int_equal(sum_ms("name = 'tidy'"), 400);
    assert_int_equal(sum_ms("name = 'serve'"), 3600);
    assert_int_equal(sum_ms("all_samples.kind = 4 AND time_ns = 3e9 AND duration_ns = 2e9"), 2000);
}

static void a_thread_that_ends_soon_makes_do_with_fewer_samples(void **state) {
    (void)state;
    start();
    spend(LOAD, 4, false);
    spend(SERVE, 400, false);
    spend(LOAD, 4, false); // A stray one does not end the loop.
    spend(SERVE, 396, false);
    answer(true);
    loop_finely(100);
    finish();
    assert_int_equal(sum_ms("name = 'tidy'"), 90);
    assert_int_equal(sum_ms("true"), cpu_ms);
}

static void what_follows_the_loop_is_no_part_of_the_estimate(void **state) {
    (void)state;
    start();
    spend(LOAD, 100, false);
    spend(SERVE, 1000, false);
    answer(true);
    loop_finely(200);
    spend(SAVE, 600, true);
    finish();
    assert_int_equal(sum_ms("name = 'load'"), 100);
    assert_int_equal(sum_ms("name = 'tidy'"), 120);
    assert_int_equal(sum_ms("name = 'save'"), 600);
}

static void samples_stay_without_a_move_or_without_later_ones(void **state) {
    (void)state;
    start();
    spend(SERVE, 400, false);
    answer(false);
    spend(TIDY, 400, false);
    answer(true);
    spend(TIDY, 5, true);
    finish();
    assert_int_equal(sum_ms("name = 'serve'"), 400);
    assert_int_equal(sum_ms("all_samples.kind = 4"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_loop_gets_its_true_shares_and_the_loading_keeps_its_samples, clear),
        cmocka_unit_test_teardown(a_thread_that_ends_soon_makes_do_with_fewer_samples, clear),
        cmocka_unit_test_teardown(what_follows_the_loop_is_no_part_of_the_estimate, clear),
        cmocka_unit_test_teardown(samples_stay_without_a_move_or_without_later_ones, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
