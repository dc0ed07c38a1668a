// Shared by writer.c (the transactions), writer_rows.c (the rows), writer_amend.c and writer_rescue.c.
#ifndef TICKPROF_STORE_WRITE_STATE_H
#define TICKPROF_STORE_WRITE_STATE_H

#include "base/map.h"
#include "store/file/destination.h"
#include "store/write/writer.h"

#include <sqlite3.h>

// Each PUT writes one row of the table that it is named after.
enum statement {
    PUT_RUN,
    PUT_PROCESS,
    PUT_PROGRAM,
    PUT_THREAD,
    PUT_MODULE,
    PUT_FILE,
    PUT_FUNCTION,
    PUT_LOCATION,
    PUT_FRAME,
    PUT_STACK,
    PUT_SAMPLE,
    PUT_TASK,
    PUT_SPAN,
    PUT_SCOPE,
    PUT_LOCK,
    PUT_WAIT,
    PUT_FIGURE,
    PUT_CRASH,
    PUT_NOTE,
    SCALE_FIRST_SAMPLES,
    SET_MODULE_PROBLEMS,
    DROP_FRAMES,
    DROP_NOTE,
    DROP_WAIT,
    STATEMENT_COUNT
};

struct last_ids {
    uint32_t of[STATEMENT_COUNT];
};

// A database that takes the rows.
struct copy {
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT]; // Prepared at their first use.
};

struct writer {
    char *name; // As the user knows it.
    struct destination destination;
    struct copy main;
    struct copy spare;     // Takes every change after `main`, if it is open.
    struct rescue *rescue; // NULL without writer_protect.
    struct stat original;  // Of the file that writer_open_copy read.
    struct last_ids last_ids, committed_ids;
    struct map files, functions, stacks; // To their ids.
    uint64_t size_bytes;                 // As last measured.
    uint64_t logged_pages;               // Since the last checkpoint.
    uint64_t commit_count;
    uint64_t run_unix_ns;
    int64_t total_weight_ns;
    bool is_capped; // By `ulimit -f`.
    bool is_lost;   // `destination` is not to be written any more, and `main` is the spare if there was one.
    bool is_closed;
    bool failed;
    struct error failure;
};

// Takes the result of a call to SQLite, and keeps the first failure. Returns whether all is still well.
bool writer_check(struct writer *writer, int result);
bool writer_fail(struct writer *writer, const char *cause);
const char *writer_describe_result(const struct writer *writer, sqlite3 *database, int result);

// Every change goes through these, to reach the spare too. A step returns SQLite's result.
typedef int writer_step(struct copy *copy, const void *argument);
bool writer_change(struct writer *writer, writer_step *step, const void *argument);
bool writer_execute(struct writer *writer, const char *sql);

int writer_create_tables(sqlite3 *database);
void writer_close_copy(struct copy *copy);

// Closes the staged `database` and publishes it; a live one is opened again, with a log. Returns the cause of
// a failure, or NULL.
const char *writer_publish(struct writer *writer, struct destination *destination, sqlite3 **database,
                           bool is_live);

// Whether `main` writes to the published file.
bool writer_has_log(const struct writer *writer);

// The rest does nothing without writer_protect. This returns true, once, if the files are no longer ours.
bool writer_notice_loss(struct writer *writer);

// The same for files that look like ours, but in which SQLite has found damage.
bool writer_give_up_files(struct writer *writer);

// Between transactions: after a commit, and once `is_closed` is set.
void writer_tend_rescue(struct writer *writer);
bool writer_end_rescue(struct writer *writer, struct error *error);

void writer_free_rescue(struct writer *writer);

// Keys of `files` and `functions`.
struct map_key writer_file_key(const char *path, const char *hash);
struct map_key writer_function_key(uint32_t module_id, const struct frame_description *frame);

// Forgets the rows that were added since the last commit.
void writer_forget_uncommitted(struct writer *writer);

#endif
