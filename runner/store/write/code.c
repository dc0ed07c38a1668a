// The rows that describe code: modules, files, functions, locations and stacks.
#include "store/write/code.h"

#include "os/files/source_hash.h"
#include "store/write/copies.h"
#include "store/write/insert.h"

static struct map_key file_key(const char *path, const char *hash) {
    return map_key_of_string(hash ? map_key_of_string(0, hash).first : 0, path);
}

static struct map_key function_key(uint32_t module_id, const struct frame_description *frame) {
    struct map_key key = map_key_of_string(module_id, frame->function);
    key.second ^= frame->function_file ? map_key_of_string(frame->function_line, frame->function_file).first
                                       : frame->function_address;
    return key;
}

static uint32_t intern_file(struct writer *writer, const char *path, const char *hash, bool is_script) {
    if (!path) return 0;
    struct map_key key = file_key(path, hash);
    uint32_t id = (uint32_t)map_get(&writer->files, key);
    if (id) return id;
    struct source_hash own = {""};
    if (is_script && *path == '/') own = source_hash_of(path, writer->run_unix_ns);
    id = insert_new_row(writer, TABLE_FILES, &(struct profile_file){path, *own.text ? own.text : hash});
    map_put(&writer->files, key, id);
    return id;
}

static uint32_t intern_function(struct writer *writer, uint32_t module_id,
                                const struct frame_description *frame) {
    struct map_key key = function_key(module_id, frame);
    uint32_t id = (uint32_t)map_get(&writer->functions, key);
    if (id) return id;
    struct profile_function row = {
        .module_id = module_id,
        .name = frame->function,
        .aliases = frame->aliases,
        .kind = frame->kind,
        .address = frame->function_address,
        .file_id = intern_file(writer, frame->function_file, frame->function_file_hash, frame->is_script),
        .line = frame->function_line,
    };
    id = insert_new_row(writer, TABLE_FUNCTIONS, &row);
    map_put(&writer->functions, key, id);
    return id;
}

void code_put_frames(struct writer *writer, uint32_t location_id, uint32_t module_id,
                     const struct frame_description *frames, size_t frame_count) {
    for (uint32_t depth = 0; depth < frame_count; depth++) {
        const struct frame_description *frame = &frames[depth];
        struct profile_frame row = {.location_id = location_id, .depth = depth, .line = frame->line};
        row.function_id = intern_function(writer, module_id, frame);
        row.file_id = intern_file(writer, frame->file, frame->file_hash, frame->is_script);
        insert_row(writer, TABLE_FRAMES, 0, &row);
    }
}

uint32_t writer_add_module(struct writer *writer, const struct module_row *row) {
    return insert_new_row(writer, TABLE_MODULES, row);
}

void writer_replace_location(struct writer *writer, uint32_t id, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count) {
    if (id > writer->progress.last_ids[TABLE_LOCATIONS]) return; // writer_recover has dropped it.
    insert_row(writer, TABLE_LOCATIONS, id,
               &(struct profile_location){.module_id = module_id, .address = address});
    code_put_frames(writer, id, module_id, frames, frame_count);
}

uint32_t writer_add_location(struct writer *writer, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count) {
    uint32_t id = insert_next_id(writer, TABLE_LOCATIONS);
    writer_replace_location(writer, id, module_id, address, frames, frame_count);
    return id;
}

uint32_t writer_add_stack(struct writer *writer, uint32_t parent_id, uint32_t location_id) {
    return insert_new_row(writer, TABLE_STACKS, &(struct profile_stack){parent_id, location_id});
}

static void remember_file(void *context, sqlite3_stmt *row) {
    struct writer *writer = context;
    map_put(&writer->files, file_key(row_text(row, 1), row_text(row, 2)), row_number(row, 0));
    // Lines that are added later come without a hash, and belong to the file that was recorded.
    map_put(&writer->files, file_key(row_text(row, 1), NULL), row_number(row, 0));
}

static void remember_function(void *context, sqlite3_stmt *row) {
    struct writer *writer = context;
    struct frame_description frame = {.function = row_text(row, 2),
                                      .function_address = row_number(row, 3),
                                      .function_file = row_text(row, 4),
                                      .function_line = (uint32_t)row_number(row, 5)};
    map_put(&writer->functions, function_key((uint32_t)row_number(row, 1), &frame), row_number(row, 0));
}

void code_resume(struct writer *writer) {
    copies_query(writer, "SELECT id, path, hash FROM files", remember_file, writer);
    copies_query(writer,
                 "SELECT functions.id, module_id, name, address, path, line FROM functions"
                 " LEFT JOIN files ON files.id = file_id",
                 remember_function, writer);
}

static void forget_ids_above(struct map *ids, uint32_t last_id) {
    struct map kept = {0};
    MAP_EACH (entry, ids)
        if (entry->number <= last_id) map_put(&kept, entry->key, entry->number);
    map_free(ids);
    *ids = kept;
}

void code_forget_dropped(struct writer *writer) {
    forget_ids_above(&writer->files, writer->progress.last_ids[TABLE_FILES]);
    forget_ids_above(&writer->functions, writer->progress.last_ids[TABLE_FUNCTIONS]);
}
