// Writes profiles and reads them back. Each test has an empty working directory.
#include "base/memory.h"
#include "store/file/connection.h"
#include "store/read/profile_read.h"
#include "store/table.h"
#include "store/write/writer.h"

#include <dirent.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define WEIGHT_NS 1000

static struct error error;
static struct profile profile;
static struct run_row run;
static struct sample_row sample;

static int count_files(bool remove) {
    DIR *directory = opendir(".");
    if (!directory) abort();
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_type != DT_DIR) count += !remove || unlink(entry->d_name) == 0;
    closedir(directory);
    return count;
}

static int enter_folder(void **state) {
    *state = memory_copy_string("/tmp/tickprof-store-XXXXXX");
    return !mkdtemp(*state) || chdir(*state) != 0;
}

static int leave_folder(void **state) {
    profile_free(&profile);
    count_files(true);
    int result = chdir("/") || rmdir(*state);
    free(*state);
    return result;
}

static uint32_t add_stack(struct writer *writer, const char *function) {
    struct frame_description frame = {.function = function};
    return writer_add_stack(writer, 0, writer_add_location(writer, 0, 0, &frame, 1));
}

static bool finish(struct writer *writer) {
    bool closed = writer_close(writer, &error);
    writer_free(writer);
    return closed;
}

static uint32_t add_metric(struct writer *writer, const char *name, enum metric_unit unit,
                           enum metric_kind kind) {
    struct metric_row row = {.run_id = run.id, .metric = {name, "Title", unit, kind}};
    writer_put_metric(writer, &row);
    return row.id;
}

// Adds a run with one thread, and makes `sample` a valid row of it.
static void add_run(struct writer *writer, const char *command) {
    run = (struct run_row){.command = command, .cpu_ns = ROW_UNKNOWN};
    writer_put_run(writer, &run);
    uint32_t cpu_id = add_metric(writer, METRIC_NAME_CPU, METRIC_NANOSECONDS, METRIC_SUM);
    struct process_row process = {.run_id = run.id, .end_ns = ROW_UNKNOWN};
    writer_put_process(writer, &process);
    struct program_row program = {.process_id = process.id};
    writer_put_program(writer, &program);
    struct thread_row thread = {.program_id = program.id};
    writer_put_thread(writer, &thread);
    sample = (struct sample_row){.metric_id = cpu_id,
                                 .value = WEIGHT_NS,
                                 .thread_id = thread.id,
                                 .stack_id = add_stack(writer, "main")};
}

static struct writer *start(const char *path, bool replace, const char *command) {
    struct writer *writer = writer_create(path, replace, &error);
    assert_non_null(writer);
    add_run(writer, command);
    return writer;
}

static void add_sample(struct writer *writer) {
    struct sample_row row = sample;
    writer_put_sample(writer, &row);
}

static void count_sample(void *count, const struct sample_row *row) {
    (void)row;
    ++*(int *)count;
}

// Loads `profile`, and returns the number of its samples.
static int load(const char *path) {
    profile_free(&profile);
    profile = (struct profile){0};
    int count = 0;
    if (!profile_read(&profile, path, (struct profile_visitor){count_sample, &count}, &error))
        fail_msg("%s", error.text);
    return count;
}

static void record_and_die(const char *path) {
    pid_t child = fork();
    if (child == 0) {
        struct writer *writer = start(path, false, "killed");
        add_sample(writer);
        writer_commit(writer, &error);
        add_sample(writer);
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, NULL, 0), child);
}

static void rows_come_back_from_one_private_file(void **state) {
    (void)state;
    struct writer *writer = start("a.db", false, "true");
    uint32_t module = writer_add_module(writer, &(struct module_row){.path = "/bin/true", .build_id = ""});
    const struct frame_description frames[] = {{.function = "outer"},
                                               {.function = "inner", .file = "a.c", .line = 7}};
    uint32_t location = writer_add_location(writer, module, UINT64_MAX, frames, 2);
    writer_add_location(writer, module, 16, frames, 2);
    uint32_t stack = writer_add_stack(writer, sample.stack_id, location);
    add_sample(writer);
    sample.kind = SAMPLE_FIRST;
    add_sample(writer);
    writer_scale_first_samples(writer, 0.25);
    writer_put_note(writer, &(struct note_row){run.id, "lost", "One.", 1});
    writer_put_note(writer, &(struct note_row){run.id, "lost", "Two.", 2});
    run.finished = true;
    writer_put_run(writer, &run);
    uint64_t size = writer_size_bytes(writer);
    assert_true(finish(writer));

    assert_int_equal(load("a.db"), 2);
    assert_int_equal(profile_total(&profile, METRIC_NAME_CPU), WEIGHT_NS + WEIGHT_NS / 4);
    assert_true(profile.runs.count == 1 && profile.runs.items[0].finished && !profile.is_recording);
    assert_true(profile.functions.count == 3 && profile.files.count == 1 && profile.notes.count == 1);
    assert_string_equal(profile.notes.items[0].message, "Two.");
    const struct profile_location *read = PROFILE_ROW(&profile, locations, location);
    assert_true(read->address == UINT64_MAX && read->frame_count == 2);
    assert_int_equal(profile.frames.items[read->first_frame + 1].line, 7);
    assert_int_equal(PROFILE_ROW(&profile, stacks, stack)->parent_id, sample.stack_id);
    struct stat status;
    assert_int_equal(stat("a.db", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
    assert_int_equal(status.st_size, size);
    assert_int_equal(count_files(false), 1);
}

static struct sample_row put(struct writer *writer, uint32_t metric_id, enum sample_kind kind, int64_t value,
                             const struct wait_row *wait) {
    struct sample_row row = sample;
    row.metric_id = metric_id, row.kind = kind, row.value = value, row.wait = wait;
    writer_put_sample(writer, &row);
    return row;
}

static void first_samples_of_cpu_time_are_scaled_once(void **state) {
    (void)state;
    struct writer *writer = start("a.db", false, "true");
    put(writer, add_metric(writer, "faults", METRIC_EVENTS, METRIC_SUM), SAMPLE_FIRST, 8, NULL);
    const double factors[] = {0.5, 1, 0.25};
    for (size_t index = 0; index < COUNT_OF(factors); index++) {
        put(writer, sample.metric_id, SAMPLE_FIRST, 1000, NULL);
        writer_scale_first_samples(writer, factors[index]);
    }
    assert_true(finish(writer));

    assert_int_equal(load("a.db"), 4);
    assert_int_equal(profile_total(&profile, METRIC_NAME_CPU), 500 + 1000 + 250);
    assert_int_equal(profile_total(&profile, "faults"), 8);
    assert_int_equal(profile_total(&profile, "absent"), 0);
}

// Of so many, some have been written in a batch and some are still queued.
static void waits_can_be_updated_and_dropped(void **state) {
    (void)state;
    struct writer *writer = start("a.db", false, "true");
    uint32_t metric_id = add_metric(writer, METRIC_NAME_WAIT, METRIC_NANOSECONDS, METRIC_SUM);
    struct wait_row wait = {.kind = WAIT_SLEEP, .count = 1, .elapsed_ns = 10};
    struct sample_row rows[50];
    for (size_t index = 0; index < COUNT_OF(rows); index++) {
        rows[index] = put(writer, metric_id, SAMPLE_MEASURED, 10, &wait);
        add_sample(writer);
    }
    rows[0].value = rows[49].value = wait.elapsed_ns = 1000;
    writer_put_sample(writer, &rows[49]);
    writer_put_sample(writer, &rows[0]);
    writer_drop_sample(writer, put(writer, metric_id, SAMPLE_MEASURED, 7, &wait).id);
    writer_drop_sample(writer, rows[1].id);
    assert_true(finish(writer));

    assert_int_equal(load("a.db"), 99);
    assert_int_equal(profile_total(&profile, METRIC_NAME_WAIT), 2 * 1000 + 47 * 10);
    assert_int_equal(profile_total(&profile, METRIC_NAME_CPU), 50 * WEIGHT_NS);
}

static void no_sample_makes_a_profile_unreadable(void **state) {
    (void)state;
    struct writer *writer = start("a.db", false, "true");
    uint32_t level_id = add_metric(writer, "heap", METRIC_BYTES, METRIC_LEVEL);
    put(writer, level_id, SAMPLE_MEASURED, -5, NULL);
    const int64_t values[] = {INT64_MIN, INT64_MAX, -1, INT64_MAX};
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        put(writer, level_id, SAMPLE_MEASURED, values[index], NULL);
        put(writer, sample.metric_id, SAMPLE_PERIODIC, values[index], NULL);
    }
    assert_int_equal(put(writer, level_id + 1, SAMPLE_MEASURED, 1, NULL).id, 0);
    assert_true(writer_commit(writer, &error));
    put(writer, level_id, SAMPLE_MEASURED, 0, &(struct wait_row){0});
    assert_false(finish(writer));

    assert_int_equal(load("a.db"), 9);
    assert_int_equal(profile_total(&profile, "heap"), -PROFILE_MAX_NS / 2);
    assert_int_equal(profile_total(&profile, METRIC_NAME_CPU), PROFILE_MAX_NS / 2);
}

// Whether the code that follows from the descriptions can handle them all.
static void the_tables_are_well_described(void **state) {
    (void)state;
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct sql_table *table = &format_tables[id];
        assert_in_range(table->column_count, 1, TABLE_MAX_COLUMNS);
        COLUMNS_EACH (column, table) {
            bool is_id = column->type == COLUMN_ID, is_integer = column->type <= COLUMN_LAST_INTEGER;
            assert_true(is_id ? column == table->columns : column->size > 0);
            assert_true(column->offset + column->size <= table->row_size);
            bool is_real = column->type == COLUMN_REAL;
            assert_true(is_integer || is_real || id < TABLE_FIRST_STREAMED);
            assert_true(is_integer || column->type == COLUMN_TEXT || column->null == NULL_NEVER ||
                        (is_real && column->null == NULL_AS_ZERO));
            if (column->type == COLUMN_INTEGER && column->size == sizeof(uint32_t))
                assert_true(column->min >= 0 && column->max <= UINT32_MAX);
            if (column->type != COLUMN_REFERENCE) continue;
            assert_true(column->size == sizeof(uint32_t) && column->target <= id);
            assert_true(column->target < TABLE_FIRST_STREAMED);
            assert_int_equal(format_tables[column->target].columns[0].type, COLUMN_ID);
        }
    }
}

static void default_names_follow_the_highest(void **state) {
    (void)state;
    close(creat("tickprof-999.db", 0600));
    close(creat("tickprof-5000.db.old", 0600));
    struct writer *first = writer_create(NULL, false, &error), *second = writer_create(NULL, true, &error);
    assert_string_equal(writer_path(first), "tickprof-1000.db");
    assert_string_equal(writer_path(second), "tickprof-1001.db");
    writer_discard(first);
    writer_discard(second);
    assert_int_equal(count_files(false), 2);
}

static void names_are_only_names(void **state) {
    (void)state;
    const char *const names[] = {":memory:", "file:a?mode=memory", "50%41#é.db"};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        assert_true(finish(start(names[index], false, names[index])));
        load(names[index]);
        assert_string_equal(profile.runs.items[0].command, names[index]);
    }
    assert_int_equal(count_files(false), COUNT_OF(names));
}

static void a_killed_writer_leaves_what_it_committed(void **state) {
    (void)state;
    record_and_die("a.db");
    assert_int_equal(unlink("a.db-shm"), 0);
    assert_int_equal(load("a.db"), 1);
    assert_false(profile.is_recording || profile.runs.items[0].finished);
    assert_int_equal(count_files(false), 2);
}

static void an_old_profile_lasts_until_the_first_commit(void **state) {
    (void)state;
    record_and_die("a.db");
    assert_null(writer_create("a.db", false, &error));
    assert_non_null(strstr(error.text, "--force"));
    writer_discard(start("a.db", true, "never started"));
    assert_int_equal(count_files(false), 3);

    struct writer *writer = start("a.db", true, "new");
    assert_int_equal(load("a.db"), 1);
    assert_true(writer_commit(writer, &error));
    assert_int_equal(load("a.db"), 0);
    assert_true(profile.is_recording);
    assert_null(writer_create("a.db", true, &error));
    assert_non_null(strstr(error.text, "is recording"));
    add_sample(writer);
    assert_true(finish(writer));
    assert_int_equal(load("a.db"), 1);
    assert_string_equal(profile.runs.items[0].command, "new");
    assert_int_equal(count_files(false), 1);
}

static void only_regular_files_are_replaced(void **state) {
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    assert_null(writer_create("fifo", true, &error));
    assert_non_null(strstr(error.text, "not a regular file"));
    assert_null(writer_create(*state, true, &error));
    assert_non_null(strstr(error.text, "a directory"));
    assert_null(writer_create("missing/a.db", true, &error));
    assert_non_null(strstr(error.text, "No such file"));
    assert_int_equal(count_files(false), 1);
}

static void a_run_can_be_closed_after_a_failed_write(void **state) {
    (void)state;
    struct rlimit original;
    getrlimit(RLIMIT_FSIZE, &original);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){400000, original.rlim_max});
    struct writer *writer = start("a.db", false, "large");
    int committed = 0;
    for (; writer_commit(writer, &error); committed += 1000)
        for (int index = 0; index < 1000; index++) add_sample(writer);
    struct error first_error = error;
    add_stack(writer, "lost");
    writer_recover(writer);
    add_stack(writer, "lost");
    run.finished = true;
    writer_put_run(writer, &run);
    writer_put_note(writer, &(struct note_row){run.id, "full", "Full.", 1});
    finish(writer);
    setrlimit(RLIMIT_FSIZE, &original);

    assert_string_equal(first_error.text, "cannot write a.db: File too large");
    assert_int_equal(load("a.db"), committed - 1000);
    assert_true(profile.runs.items[0].finished && profile.notes.count == 1);
}

static void empty_the_log(void) { assert_int_equal(truncate("a.db-wal", 0), 0); }

static void cut_the_log(void) { assert_int_equal(truncate("a.db-wal", 100), 0); }

// What is left when a file is emptied just before SQLite writes to it.
static void keep_only_size_and_start(const char *path, off_t kept) {
    struct stat status;
    assert_int_equal(stat(path, &status) || truncate(path, kept) || truncate(path, status.st_size), 0);
}

static void empty_the_log_during_a_commit(void) { keep_only_size_and_start("a.db-wal", 0); }

static void empty_the_file_during_a_checkpoint(void) {
    keep_only_size_and_start("a.db", CONNECTION_PAGE_BYTES);
}

static void damage_after_any_commit_loses_no_row(void **state) {
    (void)state;
    void (*const damages[])(void) = {empty_the_log, cut_the_log, empty_the_log_during_a_commit,
                                     empty_the_file_during_a_checkpoint};
    enum { COMMITS = 4 };
    for (size_t trial = 0; trial < COUNT_OF(damages) * COMMITS; trial++) {
        struct writer *writer = writer_create("a.db", true, &error);
        assert_non_null(writer);
        writer_protect(writer);
        add_run(writer, "damaged");
        for (size_t commit = 0; commit < COMMITS; commit++) {
            add_sample(writer);
            // Its page is written by this commit alone.
            if (commit == trial % COMMITS)
                writer_put_note(writer, &(struct note_row){run.id, "once", "Once.", 1});
            assert_true(writer_commit(writer, &error));
            if (commit == trial % COMMITS) damages[trial / COMMITS]();
        }
        assert_true(finish(writer));

        assert_int_equal(load("a.db"), COMMITS);
        assert_int_equal(profile.notes.count, 1);
        assert_int_equal(count_files(true), 1);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(rows_come_back_from_one_private_file),
        TEST(first_samples_of_cpu_time_are_scaled_once),
        TEST(waits_can_be_updated_and_dropped),
        TEST(no_sample_makes_a_profile_unreadable),
        TEST(the_tables_are_well_described),
        TEST(default_names_follow_the_highest),
        TEST(names_are_only_names),
        TEST(a_killed_writer_leaves_what_it_committed),
        TEST(an_old_profile_lasts_until_the_first_commit),
        TEST(only_regular_files_are_replaced),
        TEST(a_run_can_be_closed_after_a_failed_write),
        TEST(damage_after_any_commit_loses_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
