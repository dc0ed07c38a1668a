#include "runtimes/python/reader/codes.h"

#include "base/memory.h"
#include "runtimes/python/reader/lines.h"
#include "runtimes/python/reader/text.h"

#include <string.h>

enum {
    MAX_BYTES = 64 << 20,    // Past this, code is kept without its line table.
    MAX_LOCATIONS = 1 << 18, // Past this they are forgotten, and looked up in the catalog again.
};

enum { CURRENT, REPLACED };

struct code {
    uint64_t key;
    char *name, *file;
    struct python_lines lines;
    uint8_t table[];
};

static char *decode(const uint8_t *bytes, struct wire_python_text text) {
    char utf8[PYTHON_MAX_UTF8];
    python_text_decode(text, bytes, utf8);
    return memory_copy_string(*utf8 ? utf8 : "<unknown>");
}

static void forget(struct python_codes *codes, struct code *code) {
    if (!code) return;
    codes->bytes -= code->lines.size;
    free(code->name);
    free(code->file);
    free(code);
}

void python_codes_add(struct python_codes *codes, const void *payload, size_t size) {
    struct wire_python_code head;
    if (size < sizeof head) return;
    memcpy(&head, payload, sizeof head);
    if (head.slot >= WIRE_PYTHON_SLOTS || !python_text_is_valid(head.name) ||
        !python_text_is_valid(head.file) ||
        sizeof head + python_text_size(head.name) + python_text_size(head.file) + head.line_table_size > size)
        return;
    const uint8_t *name = (const uint8_t *)payload + sizeof head, *file = name + python_text_size(head.name);
    size_t table_size = codes->bytes + head.line_table_size <= MAX_BYTES ? head.line_table_size : 0;

    struct code *code = memory_zeroed(1, sizeof *code + table_size);
    code->key = head.key;
    code->name = decode(name, head.name);
    code->file = decode(file, head.file);
    code->lines = (struct python_lines){code->table, table_size, head.first_line, head.minor};
    memcpy(code->table, file + python_text_size(head.file), table_size);
    codes->bytes += table_size;

    struct code *replaced = map_get_pointer(&codes->by_slot, MAP_KEY(head.slot, CURRENT));
    if (replaced) {
        forget(codes, map_get_pointer(&codes->by_slot, MAP_KEY(head.slot, REPLACED)));
        map_put_pointer(&codes->by_slot, MAP_KEY(head.slot, REPLACED), replaced);
    }
    map_put_pointer(&codes->by_slot, MAP_KEY(head.slot, CURRENT), code);
}

static const struct code *find(const struct python_codes *codes, const struct wire_python_entry *frame) {
    for (int age = CURRENT; age <= REPLACED; age++) {
        const struct code *code = map_get_pointer(&codes->by_slot, MAP_KEY(frame->slot, age));
        if (code && code->key == frame->key) return code;
    }
    return NULL;
}

static location_handle unknown_location(struct python_codes *codes) {
    const struct runtime_output *output = codes->output;
    output->note(output, "python_code_lost",
                 "Some Python functions have no name, because their description did not reach tickprof.");
    struct frame_description frame = {.function = "[unknown Python function]", .kind = FUNCTION_UNNAMED};
    return catalog_location(output->catalog, &(struct catalog_location){output->module, 0, &frame, 1});
}

static location_handle location_of_line(struct python_codes *codes, const struct code *code, uint32_t line) {
    const struct runtime_output *output = codes->output;
    struct frame_description frame = {.function = code->name,
                                      .kind = FUNCTION_NAMED,
                                      .function_file = code->file,
                                      .function_line = code->lines.first_line,
                                      .file = code->file,
                                      .line = line,
                                      .is_script = true};
    module_handle module = catalog_module_by_name(output->catalog, code->file);
    return catalog_location(output->catalog, &(struct catalog_location){module, line, &frame, 1});
}

location_handle python_codes_location(struct python_codes *codes, const struct wire_python_entry *frame) {
    struct map_key key = MAP_KEY(frame->key, (uint32_t)frame->offset);
    location_handle location = (location_handle)map_get(&codes->locations, key);
    if (location) return location;
    const struct code *code = find(codes, frame);
    if (!code) return unknown_location(codes);
    if (codes->locations.count >= MAX_LOCATIONS) map_free(&codes->locations);
    location = location_of_line(codes, code, python_lines_find(&code->lines, frame->offset));
    map_put(&codes->locations, key, location);
    return location;
}

void python_codes_free(struct python_codes *codes) {
    MAP_EACH (entry, &codes->by_slot) forget(codes, entry->pointer);
    map_free(&codes->by_slot);
    map_free(&codes->locations);
}
