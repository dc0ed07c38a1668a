#include "store/read/source.h"

#include "base/memory.h"
#include "store/file/claim.h"
#include "store/file/files.h"
#include "store/file/live_copy.h"
#include "store/file/names.h"
#include "store/format.h"

#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_VALUE_BYTES (64 << 20)
#define WAIT_FOR_WRITER_MS 3000
#define WRITE_VERSION_WAL 2

// The start of every SQLite file. Numbers are big-endian.
struct header {
    char magic[16];
    uint16_t page_size; // 1 stands for 65,536.
    uint8_t write_version, unused_1[9];
    uint32_t page_count, unused_2[7];
    uint32_t user_version, unused_3;
    uint32_t application_id, unused_4[7];
};
_Static_assert(sizeof(struct header) == 100, "SQLite's header");

struct file {
    struct stat status;
    struct header header; // Zero beyond the end of the file.
    struct claim_state claim;
    bool is_recording;
};

static bool inspect(const char *name, struct file *file, struct error *error) {
    *file = (struct file){0};
    if (stat(name, &file->status) != 0) return error_set(error, "cannot read %s: %m", name);
    if (!S_ISREG(file->status.st_mode))
        return error_set(error, "%s is not a tickprof profile: it is %s", name,
                         S_ISDIR(file->status.st_mode) ? "a directory" : "not a regular file");
    int descriptor = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) return error_set(error, "cannot read %s: %m", name);
    // In this order, since a file that is not being recorded stays as it is.
    char *path = names_resolve(name);
    file->claim = claim_probe(descriptor, path);
    free(path);
    bool was_read =
        fstat(descriptor, &file->status) == 0 && read(descriptor, &file->header, sizeof file->header) >= 0;
    if (!was_read) error_set(error, "cannot read %s: %m", name);
    close(descriptor);
    // A finished profile has no log, though its name stays claimed for a moment.
    file->is_recording = file->claim.is_held && file->header.write_version == WRITE_VERSION_WAL;
    return was_read;
}

static bool check_version(const char *name, uint32_t version, struct error *error) {
    if (version > FORMAT_VERSION)
        return error_set(error,
                         "%s has format version %u, and this tickprof reads version %d: use a newer tickprof",
                         name, version, FORMAT_VERSION);
    return version > 0 || error_set(error, "%s is damaged: it has no format version", name);
}

static bool check_format(const char *name, const struct file *file, struct error *error) {
    if (file->status.st_size == 0) return error_set(error, "%s is not a tickprof profile: it is empty", name);
    if (memcmp(file->header.magic, FORMAT_SQLITE_MAGIC, sizeof FORMAT_SQLITE_MAGIC) != 0)
        return error_set(error, "%s is not a tickprof profile", name);
    if (file->status.st_size < (off_t)sizeof file->header) return error_set(error, "%s is truncated", name);
    if (be32toh(file->header.application_id) != FORMAT_APPLICATION_ID)
        return error_set(error, "%s is not a tickprof profile: it is another program's database", name);
    return check_version(name, be32toh(file->header.user_version), error);
}

// SQLite itself would read the missing end of a last page as zeros.
static bool check_length(const char *name, const struct file *file, struct error *error) {
    uint16_t page_size = be16toh(file->header.page_size);
    long long expected = (page_size == 1 ? 65536LL : page_size) * be32toh(file->header.page_count);
    return file->status.st_size >= expected ||
           error_set(error, "%s is truncated: it has %lld of its %lld bytes", name,
                     (long long)file->status.st_size, expected);
}

// The size of a file beside the database: 0 if there is none, and -1 if it is one that could block a reader.
static off_t side_file_size(const char *path, enum side_file side) {
    char *side_path = files_side_name(path, side);
    struct stat status;
    bool exists = stat(side_path, &status) == 0;
    free(side_path);
    return !exists ? 0 : S_ISREG(status.st_mode) ? status.st_size : -1;
}

static bool connect_to(struct source *source, const char *path, const char *parameters) {
    sqlite3_str *builder = sqlite3_str_new(NULL);
    sqlite3_str_appendall(builder, "file:");
    for (const char *byte = path; *byte; byte++)
        sqlite3_str_appendf(builder, *byte == '/' ? "/" : "%%%02x", (unsigned char)*byte);
    sqlite3_str_appendf(builder, "?%s", parameters);
    char *uri = sqlite3_str_finish(builder);
    if (!uri) memory_exhausted();
    int flags = SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    int result = sqlite3_open_v2(uri, &source->database, flags, NULL);
    sqlite3_free(uri);
    if (result != SQLITE_OK) return false;

    sqlite3_db_config(source->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(source->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(source->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(source->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(source->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(source->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_drop_modules(source->database, NULL);
    sqlite3_limit(source->database, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_busy_timeout(source->database, WAIT_FOR_WRITER_MS);
    return true;
}

static bool execute(const struct source *source, const char *sql) {
    return sqlite3_exec(source->database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool begin(const struct source *source) {
    return execute(source, "PRAGMA cell_size_check = ON; BEGIN; SELECT 1 FROM sqlite_master LIMIT 1");
}

// Measured only once the transaction has begun, since a recording may grow until then.
static bool measure(struct source *source, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    source->size_bytes = (uint64_t)(status.st_size + labs(side_file_size(path, SIDE_WAL)));
    return true;
}

// This pair of settings indexes the log in memory rather than in a -shm file.
static bool open_abandoned(struct source *source, const char *path) {
    return connect_to(source, path, "vfs=unix-none") && execute(source, "PRAGMA locking_mode = EXCLUSIVE") &&
           begin(source) && measure(source, path);
}

// Takes locks, and a shared map of the writer's -shm file.
static bool open_shared(struct source *source, const char *path) {
    if (files_has_side(AT_FDCWD, path, SIDE_SHM) && connect_to(source, path, "mode=ro") && begin(source))
        return measure(source, path);
    source_close(source);
    return false;
}

static bool open_database(struct source *source, const char *path, const struct file *file,
                          struct error *error) {
    off_t log_size = file->header.write_version == WRITE_VERSION_WAL ? side_file_size(path, SIDE_WAL) : 0;
    if (log_size < 0 || (log_size > 0 && side_file_size(path, SIDE_JOURNAL) < 0))
        return error_set(error, "cannot read %s: its -wal or -journal is not a regular file", source->name);

    if (file->is_recording && file->claim.has_locks && open_shared(source, path)) return true;
    if (file->is_recording || (log_size > 0 && !file->claim.has_locks)) {
        char *copy_path = live_copy_make(path);
        if (copy_path) {
            bool opened = open_abandoned(source, copy_path) || source_fail(source, error);
            live_copy_remove(copy_path);
            return opened;
        }
        if (file->is_recording)
            return error_set(error, "cannot read %s while it is recorded, for lack of a temporary copy: %m",
                             source->name);
    }
    if (log_size > 0) return open_abandoned(source, path) || source_fail(source, error);
    if (!check_length(source->name, file, error)) return false;
    return (connect_to(source, path, "immutable=1") && begin(source) && measure(source, path)) ||
           source_fail(source, error);
}

// Asked of SQLite, since `symbolize` may have put a file of another format there since the header was read.
static bool read_version(struct source *source, struct error *error) {
    sqlite3_stmt *query = NULL;
    bool was_read =
        (sqlite3_prepare_v2(source->database, "PRAGMA user_version", -1, &query, NULL) == SQLITE_OK &&
         sqlite3_step(query) == SQLITE_ROW) ||
        source_fail(source, error);
    if (was_read) source->version = (uint32_t)sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    return was_read && check_version(source->name, source->version, error);
}

bool source_open(struct source *source, const char *name, struct error *error) {
    struct file file;
    if (!inspect(name, &file, error) || !check_format(name, &file, error)) return false;
    char *path = realpath(name, NULL);
    if (!path) return error_set(error, "cannot read %s: %m", name);
    *source = (struct source){.name = name, .is_recording = file.is_recording};
    bool opened = open_database(source, path, &file, error) && read_version(source, error);
    free(path);
    if (!opened) source_close(source);
    return opened;
}

void source_close(struct source *source) {
    sqlite3_close(source->database);
    source->database = NULL;
}

bool source_fail(const struct source *source, struct error *error) {
    int code = sqlite3_errcode(source->database), number = sqlite3_system_errno(source->database);
    const char *message = sqlite3_errmsg(source->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code == SQLITE_TOOBIG)
        return error_set(error, "%s is damaged: %s", source->name, message);
    return error_set(error, "cannot read %s: %s", source->name, number ? strerror(number) : message);
}

// A row of PRAGMA table_xinfo ends with a number that is zero for an ordinary column.
static int refuse_computed_column(void *unused, int count, char **values, char **names) {
    (void)unused, (void)names;
    return strcmp(values[count - 1], "0") != 0;
}

sqlite3_stmt *source_scan(const struct source *source, const char *table, const char *columns,
                          struct error *error) {
    char *scan_sql = memory_format("SELECT %s FROM %s NOT INDEXED", columns, table);
    char *columns_sql = memory_format("PRAGMA table_xinfo(%s)", table);
    sqlite3_stmt *scan = NULL;
    if (sqlite3_table_column_metadata(source->database, NULL, table, NULL, NULL, NULL, NULL, NULL, NULL)) {
        error_set(error, "%s is damaged: the table %s is missing, or is a view", source->name, table);
    } else if (sqlite3_prepare_v2(source->database, scan_sql, -1, &scan, NULL) != SQLITE_OK) {
        source_fail(source, error);
    } else if (sqlite3_exec(source->database, columns_sql, refuse_computed_column, NULL, NULL) != SQLITE_OK) {
        error_set(error, "%s is damaged: the table %s has a computed column", source->name, table);
        sqlite3_finalize(scan);
        scan = NULL;
    }
    free(scan_sql);
    free(columns_sql);
    return scan;
}

bool source_is_profile(const char *name) {
    struct file file;
    struct error ignored;
    return inspect(name, &file, &ignored) && be32toh(file.header.application_id) == FORMAT_APPLICATION_ID;
}

bool source_is_recording(const char *name, struct error *error) {
    struct file file;
    if (!inspect(name, &file, error)) return false;
    return file.is_recording ||
           (check_format(name, &file, error) && error_set(error, "%s is not being recorded", name));
}
