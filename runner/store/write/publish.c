#include "store/write/publish.h"

#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/log_index.h"
#include "store/write/copies.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

// Under `ulimit -f`, a commit that fits in the log but not in the database could never be moved there.
int publish_cap_size(struct writer *writer, sqlite3 *database, unsigned spare_pages) {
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

static int note_log(void *context, sqlite3 *database, const char *name, int pages) {
    (void)database, (void)name;
    struct writer *writer = context;
    writer->logged_pages = (uint64_t)pages;
    footprint_note_log(&writer->destination.footprint, pages);
    return SQLITE_OK;
}

// A log cannot be renamed together with its database, so it is begun only when the file has its name.
const char *publish_database(struct writer *writer, struct destination *destination, sqlite3 **database,
                             bool is_live) {
    int result = is_live ? connection_prepare_log(*database) : SQLITE_OK;
    if (result != SQLITE_OK) return copies_describe_result(writer, *database, result);
    connection_close(database);
    if (is_live) destination_hold_reserve(destination);
    if (!destination_publish(destination)) return strerror(errno);
    if (is_live) {
        bool has_locks = destination->claim.has_locks;
        log_index_reset();
        result = connection_open_live(database, destination->path, has_locks, &destination->is_shared);
        if (result == SQLITE_OK) result = publish_cap_size(writer, *database, PUBLISH_CLOSING_PAGES);
        if (result == SQLITE_OK) sqlite3_wal_hook(*database, note_log, writer);
    }
    const char *cause = result == SQLITE_OK ? NULL : copies_describe_result(writer, *database, result);
    destination_note_files(destination);
    return cause;
}
