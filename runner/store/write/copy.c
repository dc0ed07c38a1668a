// Going back to what has been written: listing a profile's code, and working on a copy of an existing one.
#include "store/write/state.h"

#include "base/clock.h"
#include "base/memory.h"
#include "store/file/connection.h"
#include "store/read/profile_read.h"
#include "store/read/source.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef void row_reader(void *context, sqlite3_stmt *row);

static void query(struct writer *writer, const char *sql, row_reader *read_row, void *context) {
    writer_notice_loss(writer);
    sqlite3_stmt *row = NULL;
    int result = writer->failed ? SQLITE_OK : sqlite3_prepare_v2(writer->main.database, sql, -1, &row, NULL);
    while (row && (result = sqlite3_step(row)) == SQLITE_ROW) read_row(context, row);
    writer_check(writer, result);
    sqlite3_finalize(row);
}

static const char *text(sqlite3_stmt *row, int column) {
    return (const char *)sqlite3_column_text(row, column);
}
static uint64_t number(sqlite3_stmt *row, int column) { return (uint64_t)sqlite3_column_int64(row, column); }

static void read_run(void *context, sqlite3_stmt *row) {
    struct stored_code *code = context;
    code->run_id = (uint32_t)number(row, 0);
}

static void read_location(void *context, sqlite3_stmt *row) {
    struct stored_code *code = context;
    uint32_t module_id = (uint32_t)number(row, 0);
    if (!code->modules.count || code->modules.items[code->modules.count - 1].id != module_id)
        VECTOR_PUSH(&code->modules, {.id = module_id,
                                     .path = memory_copy_string(text(row, 1)),
                                     .build_id = memory_copy_string(text(row, 2))});
    VECTOR_PUSH(&code->modules.items[code->modules.count - 1].locations,
                {(uint32_t)number(row, 3), number(row, 4), number(row, 5), number(row, 6), number(row, 7),
                 number(row, 8)});
}

void writer_list_code(struct writer *writer, struct stored_code *code) {
    query(writer, "SELECT id FROM runs ORDER BY id LIMIT 1", read_run, code);
    query(writer,
          "SELECT modules.id, path, build_id, locations.id, locations.address, count(*), min(kind = 'named'),"
          " count(frames.file_id) > 0, count(functions.file_id) > 0"
          " FROM locations JOIN modules ON modules.id = locations.module_id"
          " JOIN frames ON location_id = locations.id JOIN functions ON functions.id = function_id"
          " WHERE locations.address >= 0 GROUP BY locations.id ORDER BY modules.id, locations.address",
          read_location, code);
}

void stored_code_free(struct stored_code *code) {
    VECTOR_EACH (module, &code->modules) {
        free(module->path);
        free(module->build_id);
        VECTOR_FREE(&module->locations);
    }
    VECTOR_FREE(&code->modules);
}

void writer_drop_unused_functions(struct writer *writer) {
    writer_execute(writer,
                   "DELETE FROM functions WHERE id NOT IN (SELECT function_id FROM frames);"
                   "DELETE FROM files WHERE id NOT IN (SELECT file_id FROM frames WHERE file_id NOTNULL"
                   " UNION SELECT file_id FROM functions WHERE file_id NOTNULL)");
    map_free(&writer->functions);
    map_free(&writer->files);
}

static void remember_file(void *context, sqlite3_stmt *row) {
    struct writer *writer = context;
    map_put(&writer->files, writer_file_key(text(row, 1), text(row, 2)), number(row, 0));
    // Lines that are added later come without a hash, and belong to the file that was recorded.
    map_put(&writer->files, writer_file_key(text(row, 1), NULL), number(row, 0));
}

static void remember_function(void *context, sqlite3_stmt *row) {
    struct writer *writer = context;
    struct frame_description frame = {.function = text(row, 2),
                                      .function_address = number(row, 3),
                                      .function_file = text(row, 4),
                                      .function_line = (uint32_t)number(row, 5)};
    map_put(&writer->functions, writer_function_key((uint32_t)number(row, 1), &frame), number(row, 0));
}

static bool resume_ids(struct writer *writer, enum statement which, const char *table) {
    char *sql = memory_format("SELECT min(id), max(id) FROM %s", table);
    sqlite3_stmt *row = NULL;
    if (writer_check(writer, sqlite3_prepare_v2(writer->main.database, sql, -1, &row, NULL)) &&
        writer_check(writer, sqlite3_step(row))) {
        writer->last_ids.of[which] = (uint32_t)number(row, 1);
        if (text(row, 0) && (sqlite3_column_int64(row, 0) < 1 || number(row, 1) > INT32_MAX))
            writer->failed = !error_set(&writer->failure, "cannot change %s: its %s have ids out of range",
                                        writer->name, table);
    }
    sqlite3_finalize(row);
    free(sql);
    return !writer->failed;
}

// The copy is a temporary database, of which not even a kill leaves a trace.
static bool copy_source(struct writer *writer, const struct source *source) {
    if (!writer_check(writer, connection_open_private(&writer->main.database, ""))) return false;
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    return writer_check(writer, connection_copy(source->database, writer->main.database));
}

static void skip_sample(void *context, const struct sample_row *sample) { (void)context, (void)sample; }

static bool is_sound(const char *path, struct error *error) {
    struct profile profile = {0};
    bool sound = profile_read(&profile, path, (struct profile_visitor){.on_sample = skip_sample}, error);
    if (profile.is_recording) sound = error_set(error, "cannot change %s: it is still being recorded", path);
    profile_free(&profile);
    return sound && (access(path, W_OK) == 0 || error_set(error, "cannot change %s: %m", path));
}

struct writer *writer_open_copy(const char *path, struct error *error) {
    struct stat original = {0};
    stat(path, &original);
    struct source source;
    if (!is_sound(path, error) || !source_open(&source, path, error)) return NULL;
    struct writer *writer = memory_zeroed(1, sizeof *writer);
    writer->name = memory_copy_string(path);
    writer->original = original;
    if (copy_source(writer, &source) && resume_ids(writer, PUT_RUN, "runs") &&
        resume_ids(writer, PUT_MODULE, "modules") && resume_ids(writer, PUT_FILE, "files") &&
        resume_ids(writer, PUT_FUNCTION, "functions") && resume_ids(writer, PUT_LOCATION, "locations")) {
        query(writer, "SELECT id, path, hash FROM files", remember_file, writer);
        query(writer,
              "SELECT functions.id, module_id, name, address, path, line FROM functions"
              " LEFT JOIN files ON files.id = file_id",
              remember_function, writer);
    }
    source_close(&source);
    if (writer_execute(writer, "BEGIN")) return writer;
    *error = writer->failure;
    writer_discard(writer);
    return NULL;
}

static bool is_unchanged(const struct stat *before, const struct stat *now) {
    return before->st_dev == now->st_dev && before->st_ino == now->st_ino &&
           before->st_size == now->st_size && clock_ns_of(before->st_mtim) == clock_ns_of(now->st_mtim);
}

static bool replace_original(struct writer *writer, struct destination *target, struct error *error) {
    struct stat current;
    if (fstat(target->replaced, &current) == 0 && !is_unchanged(&writer->original, &current))
        return error_set(error, "cannot change %s: another program has changed it meanwhile", writer->name);
    char *sql = sqlite3_mprintf("COMMIT; VACUUM INTO %Q", target->staged_path);
    bool written = writer_execute(writer, sql);
    sqlite3_free(sql);
    if (!written) {
        *error = writer->failure;
        return false;
    }
    return (files_inherit_access(target->descriptor, &writer->original) && destination_publish(target) &&
            destination_sync(target)) ||
           error_set(error, "cannot write %s: %m", writer->name);
}

bool writer_save_copy(struct writer *writer, struct error *error) {
    bool saved = destination_claim(&writer->destination, writer->name, true, error) &&
                 replace_original(writer, &writer->destination, error);
    writer_free(writer);
    return saved;
}
