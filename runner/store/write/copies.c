#include "store/write/copies.h"

#include "base/clock.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/format.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#define RETURN_DELAY_NS (300 * NS_PER_MS) // Lets a clean-up end.

static bool is_success(int result) {
    return result == SQLITE_OK || result == SQLITE_DONE || result == SQLITE_ROW;
}

bool copies_fail(struct writer *writer, const char *cause) {
    if (!writer->failed) error_set(&writer->failure, "cannot write %s: %s", writer->name, cause);
    writer->failed = true;
    return false;
}

const char *copies_describe_result(const struct writer *writer, sqlite3 *database, int result) {
    if (result == SQLITE_FULL) return strerror(writer->is_capped && errno != ENOSPC ? EFBIG : ENOSPC);
    if (result == SQLITE_IOERR || result == SQLITE_CANTOPEN) {
        int number = sqlite3_system_errno(database);
        if (number || errno) return strerror(number ? number : errno);
    }
    return sqlite3_errstr(result);
}

bool copies_check(struct writer *writer, int result) {
    if (writer->failed) return false;
    return is_success(result) ||
           copies_fail(writer, copies_describe_result(writer, writer->main.database, result));
}

void copy_close(struct copy *copy) {
    connection_close(&copy->database);
    *copy = (struct copy){0};
}

int copy_create_tables(struct copy *copy) {
    char *sql = format_schema();
    int result = connection_execute(copy->database, sql);
    free(sql);
    return result;
}

void copies_use_spare(struct writer *writer) {
    if (!writer->spare.database) return;
    copy_close(&writer->main);
    writer->main = writer->spare;
    writer->spare = (struct copy){0};
}

bool copies_have_log(const struct writer *writer) {
    return writer->main.database && writer->destination.path && !writer->destination.staged_path &&
           !writer->is_lost && !writer->is_closed;
}

// Without a spare, SQLite goes on with the files that it has open, whatever became of their names.
static bool give_up_if_lost(struct writer *writer, bool is_damaged) {
    if (!writer->rescue || !copies_have_log(writer)) return false;
    if (!is_damaged && !log_index_has_faulted() && destination_is_intact(&writer->destination)) return false;
    copies_use_spare(writer);
    writer->is_lost = true;
    destination_release_reserve(&writer->destination);
    if (!writer->rescue->fallback_folder) writer->rescue->return_ns = clock_now_ns() + RETURN_DELAY_NS;
    return true;
}

bool copies_notice_loss(struct writer *writer) { return give_up_if_lost(writer, false); }

bool copies_is_due_to_loss(struct writer *writer, int result) {
    if (is_success(result) || !writer->spare.database) return false;
    int cause = errno;
    // The second is damage to the log's index.
    bool is_lost = give_up_if_lost(writer, result == SQLITE_CORRUPT || result == SQLITE_PROTOCOL);
    errno = cause;
    return is_lost;
}

bool copies_change(struct writer *writer, copy_step *step, const void *argument) {
    if (writer->failed) return false;
    int result = step(&writer->main, argument);
    if (copies_is_due_to_loss(writer, result)) result = step(&writer->main, argument);
    if (!copies_check(writer, result)) return false;
    if (writer->spare.database && !is_success(step(&writer->spare, argument))) copy_close(&writer->spare);
    return true;
}

static int execute(struct copy *copy, const void *sql) { return connection_execute(copy->database, sql); }

bool copies_execute(struct writer *writer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sql = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    bool is_done = sql ? copies_change(writer, execute, sql) : copies_check(writer, SQLITE_NOMEM);
    sqlite3_free(sql);
    return is_done;
}

void copies_query(struct writer *writer, const char *sql, row_reader *read_row, void *context) {
    copies_notice_loss(writer);
    sqlite3_stmt *row = NULL;
    int result = writer->failed ? SQLITE_OK : sqlite3_prepare_v2(writer->main.database, sql, -1, &row, NULL);
    while (row && (result = sqlite3_step(row)) == SQLITE_ROW) read_row(context, row);
    copies_check(writer, result);
    sqlite3_finalize(row);
}
