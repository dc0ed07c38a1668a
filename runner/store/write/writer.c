// The writer's transactions. One is always open, so that rows cost no system call until the commit.
#include "store/write/writer.h"

#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/file/names.h"
#include "store/write/code.h"
#include "store/write/copies.h"
#include "store/write/insert.h"
#include "store/write/publish.h"
#include "store/write/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#define MAX_NAME_RACES 10000
#define UNSHARED_LOG_DIVISOR 4

static bool begin(struct writer *writer) { return copies_execute(writer, "BEGIN IMMEDIATE"); }

static bool publish(struct writer *writer, bool is_live) {
    sqlite3 *database = writer->main.database;
    writer->main = (struct copy){0};
    const char *cause = publish_database(writer, &writer->destination, &database, is_live);
    if (cause) connection_close(&database);
    writer->main.database = database;
    return !cause || copies_fail(writer, cause);
}

// A commit that fits in the log but not in the database would leave no room to close the run.
static bool make_room(struct writer *writer) {
    if (writer->failed || writer->is_lost) return !writer->failed;
    off_t size = (off_t)writer_size_bytes(writer);
    return fallocate(writer->destination.descriptor, FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
           (errno != ENOSPC && errno != EDQUOT) || copies_fail(writer, strerror(errno));
}

static bool commit(struct writer *writer) {
    copies_notice_loss(writer);
    insert_flush(writer);
    if (!make_room(writer) || !copies_execute(writer, "COMMIT")) return false;
    writer->committed = writer->progress;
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
    if (copies_notice_loss(writer)) return;
    int result = checkpoint(writer, SQLITE_CHECKPOINT_PASSIVE);
    if (result != SQLITE_BUSY && !copies_is_due_to_loss(writer, result)) copies_check(writer, result);
}

static void roll_back(struct writer *writer) {
    connection_execute(writer->main.database, "ROLLBACK"); // SQLite may have done so itself.
    if (writer->spare.database) connection_execute(writer->spare.database, "ROLLBACK");
    insert_drop_queued(writer);
    writer->progress = writer->committed;
    code_forget_dropped(writer);
    writer->failed = !writer->main.database;
}

static struct writer *start(struct destination *destination, const char *name, struct error *error) {
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->name = memory_copy_string(name);
    writer->destination = *destination;
    if (copies_check(writer, connection_open_private(&writer->main.database, destination->staged_path)) &&
        copies_check(writer, publish_cap_size(writer, writer->main.database, PUBLISH_CLOSING_PAGES)) &&
        copies_check(writer, copy_create_tables(&writer->main)) && begin(writer))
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
    if (++writer->commit_count != 2 && copies_have_log(writer)) empty_log(writer);
    claim_renew(&writer->destination.claim);
    rescue_poll(writer);
    begin(writer);
    return true;
}

uint64_t writer_size_bytes(struct writer *writer) {
    insert_flush(writer);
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
    publish_cap_size(writer, writer->main.database, 0);
    // Once the log is in the database, its space can be written again.
    copies_notice_loss(writer);
    if (copies_have_log(writer)) checkpoint(writer, SQLITE_CHECKPOINT_RESTART);
    begin(writer);
}

static bool end_log(struct writer *writer, struct error *error) {
    int result = connection_end_log(writer->main.database), cause = errno;
    footprint_note_bytes(&writer->destination.footprint, writer->destination.descriptor);
    if (result == SQLITE_OK && writer->spare.database &&
        (log_index_has_faulted() || connection_has_lost_schema(writer->destination.path)))
        result = SQLITE_CORRUPT;
    errno = cause;
    if (copies_is_due_to_loss(writer, result)) return true;
    bool is_single = copies_check(writer, result);
    if (is_single) footprint_remove_sides(&writer->destination.footprint, AT_FDCWD, writer->destination.path);
    destination_note_files(&writer->destination);
    return is_single || error_set(error, "%s; the profile is readable as long as %s-wal stays beside it",
                                  writer->failure.text, writer->name);
}

static bool close_files(struct writer *writer, struct error *error) {
    bool is_whole = true;
    copies_notice_loss(writer);
    if (copies_have_log(writer)) is_whole = end_log(writer, error);
    writer->is_closed = true;
    if (!rescue_end(writer, error)) return false;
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
    copy_close(&writer->main);
    copy_close(&writer->spare);
    rescue_free(writer);
    destination_close(&writer->destination);
    insert_drop_queued(writer);
    VECTOR_FREE(&writer->metrics);
    map_free(&writer->files);
    map_free(&writer->functions);
    free(writer->name);
    free(writer);
}

void writer_discard(struct writer *writer) {
    if (!writer) return;
    copy_close(&writer->main);
    destination_withdraw(&writer->destination);
    writer_free(writer);
}
