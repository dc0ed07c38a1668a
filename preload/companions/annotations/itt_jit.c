// ITT's JIT API. Code is never unloaded, only replaced, and inlined methods count for their host.
#include "companions/annotations/library.h"

enum { SAMPLING_ON = 1 };
enum { LOAD = 13, UPDATE = 15, LOAD_V2 = 21, LOAD_V3 = 22 };

struct method {
    uint32_t id;
    const char *name;
    const void *start;
    uint32_t size, line_count;
    const struct line { uint32_t end_offset, number; } * lines;
    union {
        struct {
            uint32_t class_id;
            const char *class_name, *file;
        } first;
        struct {
            const char *class_name, *file;
        } later;
    };
};

static size_t room_for(const char *text) {
    size_t size = text_length(text) + 1;
    return size < WIRE_MAX_JIT_TEXT ? size : WIRE_MAX_JIT_TEXT;
}

static void send(const struct method *method, const char *file) {
    uint32_t line_count = method->lines && method->line_count <= WIRE_MAX_JIT_LINES ? method->line_count : 0;
    size_t name_room = room_for(method->name), file_room = room_for(file);
    struct wire_jit_code *code = host->claim(
        WIRE_JIT_CODE, sizeof *code + line_count * sizeof(struct wire_jit_line) + name_room + file_room);
    if (!code) return;
    *code = (struct wire_jit_code){code->record, (uintptr_t)method->start, method->size, line_count};
    struct wire_jit_line *lines = (struct wire_jit_line *)(code + 1);
    for (uint32_t index = 0; index < line_count; index++)
        lines[index] = (struct wire_jit_line){index ? method->lines[index - 1].end_offset : 0,
                                              method->lines[index].number};
    library_copy_text(library_copy_text((char *)(lines + line_count), method->name, name_room), file,
                      file_room);
    host->publish(&code->record);
}

HOST_EXPORT unsigned Initialize(void) { return host ? SAMPLING_ON : 0; }

HOST_EXPORT unsigned NotifyEvent(unsigned type, const struct method *method) {
    bool is_load = type == LOAD || type == UPDATE || type == LOAD_V2 || type == LOAD_V3;
    if (!host || !is_load || !method || !method->name || !method->size) return 1;
    const char *file = type == UPDATE ? NULL : type == LOAD ? method->first.file : method->later.file;
    send(method, file ? file : "");
    return 1;
}
