// Changes an existing profile, by way of a copy in the current format.
#include "base/clock.h"
#include "base/memory.h"
#include "store/file/connection.h"
#include "store/format.h"
#include "store/read/profile_read.h"
#include "store/read/source.h"
#include "store/write/code.h"
#include "store/write/copies.h"
#include "store/write/merge.h"

#include <unistd.h>

static void resume_ids(struct writer *writer, enum table_id table) {
    char *sql = memory_format("SELECT min(id), max(id) FROM %s", format_tables[table].name);
    sqlite3_stmt *row = NULL;
    if (copies_check(writer, sqlite3_prepare_v2(writer->main.database, sql, -1, &row, NULL)) &&
        copies_check(writer, sqlite3_step(row)) && sqlite3_column_type(row, 0) != SQLITE_NULL) {
        writer->progress.last_ids[table] = (uint32_t)sqlite3_column_int64(row, 1);
        if (sqlite3_column_int64(row, 0) < 1 || sqlite3_column_int64(row, 1) > INT32_MAX)
            writer->failed = !error_set(&writer->failure, "cannot change %s: its %s have ids out of range",
                                        writer->name, format_tables[table].name);
    }
    sqlite3_finalize(row);
    free(sql);
}

static void copy_pages(struct writer *writer, const struct source *source) {
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(writer->main.database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    copies_check(writer, connection_copy(source->database, writer->main.database));
    const enum table_id amended[] = {TABLE_RUNS, TABLE_MODULES, TABLE_FILES, TABLE_FUNCTIONS,
                                     TABLE_LOCATIONS};
    for (size_t index = 0; index < COUNT_OF(amended); index++) resume_ids(writer, amended[index]);
    copies_execute(writer, "BEGIN");
}

// Reading gives rows of the current format, so a merge of the one file migrates it.
static void copy_rows(struct writer *writer) {
    struct profile profile = {0};
    struct combiner combiner = {.profile = &profile};
    struct error error;
    if (copies_check(writer, copy_create_tables(&writer->main)) && copies_execute(writer, "BEGIN") &&
        !merge_files(&combiner, &writer->name, 1, writer, &error)) {
        writer->failure = error;
        writer->failed = true;
    }
    combiner_free(&combiner);
    profile_free(&profile);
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
    // A temporary database, of which not even a kill leaves a trace.
    if (copies_check(writer, connection_open_private(&writer->main.database, ""))) {
        if (source.version == FORMAT_VERSION)
            copy_pages(writer, &source);
        else
            copy_rows(writer);
    }
    source_close(&source);
    code_resume(writer);
    if (!writer->failed) return writer;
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
    if (!copies_execute(writer, "COMMIT; VACUUM INTO %Q", target->staged_path)) {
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
