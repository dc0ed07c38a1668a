// A writer's two databases. Every change reaches both, and the spare takes over when the files are lost.
#ifndef TICKPROF_STORE_WRITE_COPIES_H
#define TICKPROF_STORE_WRITE_COPIES_H

#include "store/write/state.h"

// Takes the result of a call to SQLite, and keeps the first failure. Returns whether all is still well.
bool copies_check(struct writer *writer, int result);
bool copies_fail(struct writer *writer, const char *cause);
const char *copies_describe_result(const struct writer *writer, sqlite3 *database, int result);

// Every change goes through these. A step returns SQLite's result; `format` is that of sqlite3_mprintf.
typedef int copy_step(struct copy *copy, const void *argument);
bool copies_change(struct writer *writer, copy_step *step, const void *argument);
bool copies_execute(struct writer *writer, const char *format, ...);

// Calls `read_row` for each row of a query on `main`.
typedef void row_reader(void *context, sqlite3_stmt *row);
void copies_query(struct writer *writer, const char *sql, row_reader *read_row, void *context);

static inline const char *row_text(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}

static inline uint64_t row_number(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

int copy_create_tables(struct copy *copy);
void copy_close(struct copy *copy);

// Makes the spare `main`, if there is one.
void copies_use_spare(struct writer *writer);

// Whether `main` writes to the published file.
bool copies_have_log(const struct writer *writer);

// Returns true, once, if the files of a protected writer are no longer ours. Then the spare has taken over.
bool copies_notice_loss(struct writer *writer);

// The same after a call to SQLite, whose failure may show damage in files that still look like ours. Keeps
// errno.
bool copies_is_due_to_loss(struct writer *writer, int result);

#endif
