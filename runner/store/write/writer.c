// The writer's transactions. One is always open, so that rows cost no system call until the commit.
#include "store/write/state.h"

#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/file/names.h"
#include "store/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define CLOSING_PAGES 16 // Enough for the last rows of a run that ends early.
#define MAX_NAME_RACES 10000
#define UNSHARED_LOG_DIVISOR 4

static bool is_success(int result) {
    return result == SQLITE_OK || result == SQLITE_DONE || result == SQLITE_ROW;
}

bool writer_fail(struct writer *writer, const char *cause) {
    if (!writer->failed) error_set(&writer->failure, "cannot write %s: %s", writer->name, cause);
    writer->failed = true;
    return false;
}

const char *writer_describe_result(const struct writer *writer, sqlite3 *database, int result) {
    if (result == SQLITE_FULL) return strerror(writer->is_capped && errno != ENOSPC ? EFBIG : ENOSPC);
    if (result == SQLITE_IOERR || result == SQLITE_CANTOPEN) {
        int number = sqlite3_system_errno(database);
        if (number || errno) return strerror(number ? number : errno);
    }
    return sqlite3_errstr(result);
}

bool writer_check(struct writer *writer, int result) {
    if (writer->failed) return false;
    return is_success(result) ||
           writer_fail(writer, writer_describe_result(writer, writer->main.database, result));
}

void writer_close_copy(struct copy *copy) {
    connection_close(&copy->database);
    *copy = (struct copy){0};
}

// If so, the spare has taken over. Keeps errno.
static bool is_due_to_loss(struct writer *writer, int result) {
    if (is_success(result) || !writer->spare.database) return false;
    int cause = errno;
    bool is_damaged =
        result == SQLITE_CORRUPT || result == SQLITE_PROTOCOL; // The second, of the log's index.
    bool is_lost = is_damaged ? writer_give_up_files(writer) : writer_notice_loss(writer);
    errno = cause;
    return is_lost;
}

bool writer_change(struct writer *writer, writer_step *step, const void *argument) {
    if (writer->failed) return false;
    int result = step(&writer->main, argument);
    if (is_due_to_loss(writer, result)) result = step(&writer->main, argument);
    if (!writer_check(writer, result)) return false;
    if (writer->spare.database && !is_success(step(&writer->spare, argument)))
        writer_close_copy(&writer->spare);
    return true;
}

static int execute(struct copy *copy, const void *sql) { return connection_execute(copy->database, sql); }

bool writer_execute(struct writer *writer, const char *sql) { return writer_change(writer, execute, sql); }

// Under `ulimit -f`, a commit that fits in the log but not in the database could never be moved there.
static int cap_size(struct writer *writer, sqlite3 *database, rlim_t spare_pages) {
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur / CONNECTION_PAGE_BYTES > INT32_MAX)
        return SQLITE_OK;
    rlim_t pages = file_size.rlim_cur / CONNECTION_PAGE_BYTES;
    char *sql =
        memory_format("PRAGMA max_page_count = %d", pages > spare_pages ? (int)(pages - spare_pages) : 1);
    int result = connection_execute(database, sql);
    free(sql);
    writer->is_capped = true;
    return result;
}

int writer_create_tables(sqlite3 *database) {
    char *sql = memory_format("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s; COMMIT",
                              FORMAT_APPLICATION_ID, FORMAT_VERSION, format_schema);
    int result = connection_execute(database, sql);
    free(sql);
    return result;
}

static bool begin(struct writer *writer) { return writer_execute(writer, "BEGIN IMMEDIATE"); }

static void note_files(struct destination *destination) {
    footprint_note_sides(&destination->footprint, destination->path);
    footprint_note_bytes(&destination->footprint, destination->descriptor);
}

static int note_log(void *context, sqlite3 *database, const char *name, int pages) {
    (void)database, (void)name;
    struct writer *writer = context;
    writer->logged_pages = (uint64_t)pages;
    footprint_note_log(&writer->destination.footprint, pages);
    return SQLITE_OK;
}

// A log cannot be renamed together with its database, so it is begun only when the file has its name.
const char *writer_publish(struct writer *writer, struct destination *destination, sqlite3 **database,
                           bool is_live) {
    int result = is_live ? connection_prepare_log(*database) : SQLITE_OK;
    if (result != SQLITE_OK) return writer_describe_result(writer, *database, result);
    connection_close(database);
    if (is_live) destination_hold_reserve(destination);
    if (!destination_publish(destination)) return strerror(errno);
    if (is_live) {
        bool has_locks = destination->claim.has_locks;
        log_index_reset();
        result = connection_open_live(database, destination->path, has_locks, &destination->is_shared);
        if (result == SQLITE_OK) result = cap_size(writer, *database, CLOSING_PAGES);
        if (result == SQLITE_OK) sqlite3_wal_hook(*database, note_log, writer);
    }
    const char *cause = result == SQLITE_OK ? NULL : writer_describe_result(writer, *database, result);
    note_files(destination);
    return cause;
}

static bool publish(struct writer *writer, bool is_live) {
    sqlite3 *database = writer->main.database;
    writer->main = (struct copy){0};
    const char *cause = writer_publish(writer, &writer->destination, &database, is_live);
    if (cause) connection_close(&database);
    writer->main.database = database;
    return !cause || writer_fail(writer, cause);
}

bool writer_has_log(const struct writer *writer) {
    return writer->main.database && writer->destination.path && !writer->destination.staged_path &&
           !writer->is_lost && !writer->is_closed;
}

// A commit that fits in the log but not in the database would leave no room to close the run.
static bool make_room(struct writer *writer) {
    if (writer->failed || writer->is_lost) return !writer->failed;
    off_t size = (off_t)writer_size_bytes(writer);
    return fallocate(writer->destination.descriptor, FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
           (errno != ENOSPC && errno != EDQUOT) || writer_fail(writer, strerror(errno));
}

static bool commit(struct writer *writer) {
    writer_notice_loss(writer);
    if (!make_room(writer) || !writer_execute(writer, "COMMIT")) return false;
    writer->committed_ids = writer->last_ids;
    return true;
}

static int checkpoint(struct writer *writer, int mode) {
    errno = 0;
    int result = sqlite3_wal_checkpoint_v2(writer->main.database, NULL, mode, NULL, NULL), cause = errno;
    footprint_note_bytes(&writer->destination.footprint, writer->destination.descriptor);
    writer->logged_pages = 0;
    errno = cause;
    return result;
}

// Moving each commit into the database at once, and stopping when that fails, keeps the log short. So there
// is room left in it to close the run. But an unshared profile is read by copying it between two checkpoints
// (live_copy.h), so the larger it is, the rarer they have to be.
static void empty_log(struct writer *writer) {
    if (!writer->destination.is_shared &&
        writer->logged_pages * CONNECTION_PAGE_BYTES < writer->size_bytes / UNSHARED_LOG_DIVISOR)
        return;
    if (writer_notice_loss(writer)) return;
    int result = checkpoint(writer, SQLITE_CHECKPOINT_PASSIVE);
    if (result != SQLITE_BUSY && !is_due_to_loss(writer, result)) writer_check(writer, result);
}

static void roll_back(struct writer *writer) {
    connection_execute(writer->main.database, "ROLLBACK"); // SQLite may have done so itself.
    if (writer->spare.database) connection_execute(writer->spare.database, "ROLLBACK");
    writer_forget_uncommitted(writer);
    writer->failed = !writer->main.database;
}

static struct writer *start(struct destination *destination, const char *name, struct error *error) {
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->name = memory_copy_string(name);
    writer->destination = *destination;
    if (writer_check(writer, connection_open_private(&writer->main.database, destination->staged_path)) &&
        writer_check(writer, cap_size(writer, writer->main.database, CLOSING_PAGES)) &&
        writer_check(writer, writer_create_tables(writer->main.database)) && begin(writer))
        return writer;
    *error = writer->failure;
    writer_discard(writer);
    return NULL;
}

struct writer *writer_create_numbered(const char *first_name, struct error *error) {
    struct destination destination;
    char *name = memory_copy_string(first_name);
    for (int attempt = 0; !destination_claim(&destination, name, false, error); attempt++) {
        bool is_taken = (errno == EEXIST || errno == EBUSY) && attempt < MAX_NAME_RACES;
        char *next = is_taken ? names_alternative(name, 1) : NULL;
        if (!is_taken)
            error_set(error, "cannot create %s in the working directory: %m; choose another place with -o",
                      name);
        free(name);
        if (!(name = next)) return NULL;
    }
    struct writer *writer = start(&destination, name, error);
    free(name);
    return writer;
}

struct writer *writer_create(const char *path, bool replace, struct error *error) {
    struct destination destination;
    if (path)
        return destination_claim(&destination, path, replace, error) ? start(&destination, path, error)
                                                                     : NULL;
    char *name = names_next("", error);
    struct writer *writer = name ? writer_create_numbered(name, error) : NULL;
    free(name);
    return writer;
}

const char *writer_path(const struct writer *writer) { return writer->name; }

int writer_descriptor(const struct writer *writer) { return writer->destination.descriptor; }

bool writer_has_failed(const struct writer *writer) { return writer->failed; }

bool writer_commit(struct writer *writer, struct error *error) {
    bool is_first = writer->destination.staged_path;
    if (!commit(writer) || (is_first && !publish(writer, true))) {
        *error = writer->failure;
        return false;
    }
    // The rows are safe by now, so a failure of these is for the next commit to report.
    if (!is_first) destination_let_go_of_replaced(&writer->destination);
    // The second comes as the command starts, when it is likeliest to be writing over the file.
    if (++writer->commit_count != 2 && writer_has_log(writer)) empty_log(writer);
    claim_renew(&writer->destination.claim);
    writer_tend_rescue(writer);
    begin(writer);
    return true;
}

uint64_t writer_size_bytes(struct writer *writer) {
    sqlite3_stmt *query = NULL;
    const char *sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    if (sqlite3_prepare_v2(writer->main.database, sql, -1, &query, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        writer->size_bytes = (uint64_t)sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    return writer->size_bytes;
}

void writer_recover(struct writer *writer) {
    roll_back(writer);
    destination_release_reserve(&writer->destination);
    cap_size(writer, writer->main.database, 0);
    // Once the log is in the database, its space can be written again.
    writer_notice_loss(writer);
    if (writer_has_log(writer)) checkpoint(writer, SQLITE_CHECKPOINT_RESTART);
    begin(writer);
}

static bool end_log(struct writer *writer, struct error *error) {
    int result = connection_end_log(writer->main.database), cause = errno;
    footprint_note_bytes(&writer->destination.footprint, writer->destination.descriptor);
    if (result == SQLITE_OK && writer->spare.database &&
        (log_index_has_faulted() || connection_has_lost_schema(writer->destination.path)))
        result = SQLITE_CORRUPT;
    errno = cause;
    if (is_due_to_loss(writer, result)) return true;
    bool is_single = writer_check(writer, result);
    if (is_single) footprint_remove_sides(&writer->destination.footprint, AT_FDCWD, writer->destination.path);
    note_files(&writer->destination);
    return is_single || error_set(error, "%s; the profile is readable as long as %s-wal stays beside it",
                                  writer->failure.text, writer->name);
}

static bool close_files(struct writer *writer, struct error *error) {
    bool is_whole = true;
    writer_notice_loss(writer);
    if (writer_has_log(writer)) is_whole = end_log(writer, error);
    writer->is_closed = true;
    if (!writer_end_rescue(writer, error)) return false;
    if (destination_sync(&writer->destination)) return is_whole;
    return is_whole && error_set(error, "cannot write %s: %m", writer->name);
}

bool writer_close(struct writer *writer, struct error *error) {
    destination_release_reserve(&writer->destination);
    bool is_staged = writer->destination.staged_path;
    bool committed = commit(writer) && (!is_staged || publish(writer, false));
    if (!committed) {
        *error = writer->failure;
        if (is_staged) return false;
        roll_back(writer);
    }
    destination_let_go_of_replaced(&writer->destination);
    struct error later;
    return close_files(writer, committed ? error : &later) && committed;
}

void writer_free(struct writer *writer) {
    if (!writer) return;
    writer_close_copy(&writer->main);
    writer_close_copy(&writer->spare);
    writer_free_rescue(writer);
    destination_close(&writer->destination);
    map_free(&writer->files);
    map_free(&writer->functions);
    map_free(&writer->stacks);
    free(writer->name);
    free(writer);
}

void writer_discard(struct writer *writer) {
    if (!writer) return;
    writer_close_copy(&writer->main);
    destination_withdraw(&writer->destination);
    writer_free(writer);
}
