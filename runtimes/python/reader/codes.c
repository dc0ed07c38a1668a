#include "runtimes/python/reader/codes.h"

#include "base/memory.h"
#include "runtimes/python/reader/lines.h"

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

static char *append_utf8(char *to, uint32_t point) {
    // Python stands these in for the bytes of a file's name that were not UTF-8.
    bool is_escaped_byte = point >= 0xdc80 && point <= 0xdcff;
    if (point < 0x80 || is_escaped_byte) {
        *to = (char)point;
        return to + 1;
    }
    unsigned rest = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *to++ = (char)(0xff80 >> rest | point >> 6 * rest);
    while (rest--) *to++ = (char)(0x80 | (point >> 6 * rest & 63));
    return to;
}

static size_t size_of(struct wire_python_text text) { return (size_t)text.length * text.width; }

static bool is_valid(struct wire_python_text text) {
    return text.length <= WIRE_PYTHON_MAX_CHARACTERS &&
           (text.width == 1 || text.width == 2 || text.width == 4);
}

static char *decode(const uint8_t *bytes, struct wire_python_text text) {
    char utf8[4 * WIRE_PYTHON_MAX_CHARACTERS + 1], *end = utf8;
    for (size_t index = 0; index < text.length; index++) {
        uint32_t point = 0;
        memcpy(&point, bytes + index * text.width, text.width);
        end = append_utf8(end, point);
    }
    *end = '\0';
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
    if (head.slot >= WIRE_PYTHON_SLOTS || !is_valid(head.name) || !is_valid(head.file) ||
        sizeof head + size_of(head.name) + size_of(head.file) + head.line_table_size > size)
        return;
    const uint8_t *name = (const uint8_t *)payload + sizeof head, *file = name + size_of(head.name);
    size_t table_size = codes->bytes + head.line_table_size <= MAX_BYTES ? head.line_table_size : 0;

    struct code *code = memory_zeroed(1, sizeof *code + table_size);
    code->key = head.key;
    code->name = decode(name, head.name);
    code->file = decode(file, head.file);
    code->lines = (struct python_lines){code->table, table_size, head.first_line, head.minor};
    memcpy(code->table, file + size_of(head.file), table_size);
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
