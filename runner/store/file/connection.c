#include "store/file/connection.h"

#include "store/file/files.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define WITHOUT_LOCKS "unix-none"
#define RETRY_MS 10
#define TEXT_OF(number) #number
#define TEXT(macro) TEXT_OF(macro)

// In this mode SQLite indexes the log in its own memory rather than in a -shm file.
#define UNSHARED "PRAGMA locking_mode = EXCLUSIVE;"
#define START_LOG "PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 0; BEGIN IMMEDIATE; COMMIT"

int connection_execute(sqlite3 *database, const char *sql) {
    errno = 0;
    return sqlite3_exec(database, sql, NULL, NULL, NULL);
}

// SQLite's statistics of its memory take a mutex for each allocation, and each row makes several.
__attribute__((constructor)) static void configure_sqlite(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static int open_with(sqlite3 **database, const char *path, const char *vfs, const char *sql) {
    errno = 0;
    int result = sqlite3_open_v2(path, database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, vfs);
    if (result != SQLITE_OK) return result;
    sqlite3_busy_timeout(*database, CONNECTION_WAIT_FOR_READERS_MS);
    return connection_execute(*database, sql);
}

int connection_open_private(sqlite3 **database, const char *path) {
    int result = open_with(database, path, WITHOUT_LOCKS,
                           "PRAGMA synchronous = OFF; PRAGMA page_size = " TEXT(CONNECTION_PAGE_BYTES));
    return result == SQLITE_OK && *path ? connection_execute(*database, "PRAGMA journal_mode = MEMORY")
                                        : result;
}

int connection_prepare_log(sqlite3 *database) {
    return connection_execute(database, UNSHARED "PRAGMA journal_mode = WAL");
}

int connection_open_live(sqlite3 **database, const char *path, bool has_locks, bool *is_shared) {
    *is_shared = has_locks && open_with(database, path, NULL, START_LOG) == SQLITE_OK;
    if (*is_shared) return SQLITE_OK;
    connection_close(database);
    char *index = files_side_name(path, SIDE_SHM);
    unlink(index);
    free(index);
    // The lock keeps out other users of SQLite, who would take the log for an abandoned one and remove it.
    if (has_locks && open_with(database, path, NULL, UNSHARED START_LOG) == SQLITE_OK) return SQLITE_OK;
    connection_close(database);
    return open_with(database, path, WITHOUT_LOCKS, UNSHARED START_LOG);
}

// Waits a little for a reader of the recording to leave, which SQLite's busy handler does not do here.
int connection_end_log(sqlite3 *database) {
    sqlite3_busy_timeout(database, 0);
    for (int waited_ms = 0;; waited_ms += RETRY_MS) {
        int result = connection_execute(database, "PRAGMA journal_mode = MEMORY");
        if (result != SQLITE_BUSY || waited_ms >= CONNECTION_WAIT_FOR_READERS_MS) return result;
        sqlite3_sleep(RETRY_MS);
    }
}

bool connection_has_lost_schema(const char *path) {
    sqlite3 *database = NULL;
    int result = open_with(&database, path, WITHOUT_LOCKS, "SELECT count(*) FROM sqlite_master");
    connection_close(&database);
    return result == SQLITE_CORRUPT || result == SQLITE_NOTADB;
}

void connection_absorb_log(const char *path) {
    sqlite3 *database = NULL;
    open_with(&database, path, WITHOUT_LOCKS, UNSHARED "PRAGMA wal_checkpoint");
    connection_close(&database);
}

int connection_copy(sqlite3 *from, sqlite3 *to) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup) return sqlite3_errcode(to);
    errno = 0;
    int result = sqlite3_backup_step(backup, -1), cause = errno;
    sqlite3_backup_finish(backup);
    errno = cause;
    return result == SQLITE_DONE ? SQLITE_OK : result;
}

void connection_close(sqlite3 **database) {
    if (!*database) return;
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(*database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_db_config(*database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(*database);
    *database = NULL;
}
