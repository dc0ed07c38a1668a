#include "store/write/stored_code.h"

#include "base/memory.h"
#include "store/write/code.h"
#include "store/write/copies.h"

struct module {
    struct stored_module shown; // First, so that it leads here. It points into the rest.
    uint32_t id;
    char *path, *build_id;
    VECTOR(uint32_t) location_ids;
    VECTOR(uint64_t) addresses;
    VECTOR(struct stored_location) locations;
};

struct stored_code {
    struct writer *writer;
    uint32_t run_id;
    VECTOR(struct module) modules;
};

static void read_run(void *context, sqlite3_stmt *row) {
    struct stored_code *code = context;
    code->run_id = (uint32_t)row_number(row, 0);
}

static void read_location(void *context, sqlite3_stmt *row) {
    struct stored_code *code = context;
    uint32_t module_id = (uint32_t)row_number(row, 0);
    if (!code->modules.count || code->modules.items[code->modules.count - 1].id != module_id)
        VECTOR_PUSH(&code->modules, {.id = module_id,
                                     .path = memory_copy_string(row_text(row, 1)),
                                     .build_id = memory_copy_string(row_text(row, 2))});
    struct module *module = &code->modules.items[code->modules.count - 1];
    VECTOR_PUSH(&module->location_ids, (uint32_t)row_number(row, 3));
    VECTOR_PUSH(&module->addresses, row_number(row, 4));
    VECTOR_PUSH(&module->locations,
                {row_number(row, 5), row_number(row, 6), row_number(row, 7), row_number(row, 8)});
}

struct stored_code *stored_code_open(struct writer *writer, const struct map *attachments) {
    struct stored_code *code = memory_zeroed(1, sizeof *code);
    code->writer = writer;
    copies_query(writer, "SELECT id FROM runs ORDER BY id LIMIT 1", read_run, code);
    copies_query(
        writer,
        "SELECT modules.id, path, build_id, locations.id, locations.address, count(*), min(kind = 'named'),"
        " count(frames.file_id) > 0, count(functions.file_id) > 0"
        " FROM locations JOIN modules ON modules.id = locations.module_id"
        " JOIN frames ON location_id = locations.id JOIN functions ON functions.id = function_id"
        " WHERE locations.address >= 0 GROUP BY locations.id ORDER BY modules.id, locations.address",
        read_location, code);
    VECTOR_EACH (module, &code->modules)
        module->shown = (struct stored_module){
            .path = module->path,
            .build_id = module->build_id,
            .attachment = attachments ? map_get_pointer(attachments, MAP_KEY(module->id, 0)) : NULL,
            .location_count = module->locations.count,
            .addresses = module->addresses.items,
            .locations = module->locations.items};
    return code;
}

void stored_code_close(struct stored_code *code) {
    copies_execute(code->writer,
                   "DELETE FROM functions WHERE id NOT IN (SELECT function_id FROM frames);"
                   "DELETE FROM files WHERE id NOT IN (SELECT file_id FROM frames WHERE file_id NOTNULL"
                   " UNION SELECT file_id FROM functions WHERE file_id NOTNULL)");
    map_free(&code->writer->functions);
    map_free(&code->writer->files);
    VECTOR_EACH (module, &code->modules) {
        free(module->path);
        free(module->build_id);
        VECTOR_FREE(&module->location_ids);
        VECTOR_FREE(&module->addresses);
        VECTOR_FREE(&module->locations);
    }
    VECTOR_FREE(&code->modules);
    free(code);
}

size_t stored_code_module_count(const struct stored_code *code) { return code->modules.count; }

const struct stored_module *stored_code_module(const struct stored_code *code, size_t index) {
    return &code->modules.items[index].shown;
}

static const struct module *module_of(const struct stored_module *shown) {
    return (const struct module *)shown;
}

void stored_code_describe(struct stored_code *code, const struct stored_module *module, size_t index,
                          const struct frame_description *frames, size_t frame_count) {
    uint32_t location_id = module_of(module)->location_ids.items[index];
    code_put_frames(code->writer, location_id, module_of(module)->id, frames, frame_count);
    if (frame_count < module->locations[index].frame_count)
        copies_execute(code->writer, "DELETE FROM frames WHERE location_id = %u AND depth >= %u", location_id,
                       (unsigned)frame_count);
}

void stored_code_set_problems(struct stored_code *code, const struct stored_module *module, bool was_read,
                              const char *debug_problem) {
    copies_execute(code->writer,
                   "UPDATE modules SET problem = iif(%d, NULL, problem), debug_problem = %Q WHERE id = %u",
                   was_read, debug_problem, module_of(module)->id);
}

void stored_code_put_note(struct stored_code *code, const char *name, const char *message) {
    writer_put_note(code->writer, &(struct note_row){code->run_id, name, message, 1});
}
