#include "runtimes/node/reader/code.h"

#include "base/memory.h"
#include "runtimes/node/wire.h"

#include <fnmatch.h>
#include <string.h>

enum { SPARE_BYTES = 16 << 20 }; // Of replaced code, before it is first cleared out.

static uint32_t flags_of(const char *name) {
    // The first that fits counts.
    static const struct {
        const char *pattern;
        uint32_t flags;
    } kinds[] = {
        {"Builtin:InterpreterEntryTrampoline*", NODE_CODE_INTERPRETS | NODE_CODE_IS_GLUE},
        {"Builtin:InterpreterEnterAt*", NODE_CODE_INTERPRETS | NODE_CODE_IS_GLUE},
        {"Builtin:Interpreter*", NODE_CODE_IS_GLUE},
        {"Builtin:*Baseline*", NODE_CODE_IS_GLUE},
        {"Builtin:Call_*", NODE_CODE_IS_GLUE},
        {"Builtin:CallFunction_*", NODE_CODE_IS_GLUE},
        {"Builtin:CEntry*", NODE_CODE_IS_GLUE},
        {"Builtin:JSEntry*", NODE_CODE_IS_GLUE},
        {"Builtin:JSConstructStub*", NODE_CODE_IS_GLUE},
        {"Builtin:*", 0},
        {"BytecodeHandler:*", NODE_CODE_IS_GLUE},
    };
    if (*name != 'B') return 0;
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        if (fnmatch(kinds[index].pattern, name, 0) == 0) return kinds[index].flags | NODE_CODE_IS_BUILTIN;
    return 0;
}

static bool add_new(struct code_map *map, const struct wire_node_code *report, const char *text,
                    uint64_t time_ns) {
    char *name = memory_format("%.*s", report->name_size, text);
    uint32_t flags = flags_of(name) | (report->opens_frame ? NODE_CODE_OPENS_FRAME : 0);
    struct generated_code code = {
        .start = report->start, .size = report->size, .time_ns = time_ns, .name = name, .flags = flags};
    bool is_sound = !*name || !code.size || code_map_add(map, &code);
    free(name);
    return is_sound;
}

// V8 also moves code that it has never reported.
static bool add_moved(struct code_map *map, const struct wire_node_code *report, uint64_t time_ns) {
    const struct generated_code *old = code_map_find(map, report->moved_from, UINT64_MAX);
    if (!old || old->start != report->moved_from) return true;
    struct generated_code moved = *old;
    moved.start = report->start;
    moved.time_ns = time_ns;
    return code_map_add(map, &moved);
}

static size_t bytes_used(const struct node_code *code) {
    return code->machine_code.bytes_used + code->bytecode.bytes_used;
}

// V8 reports no code as freed, but it reuses the addresses.
static void clear_out(struct node_code *code) {
    code_map_drop_replaced(&code->machine_code);
    code_map_drop_replaced(&code->bytecode);
    code->bytes_kept = bytes_used(code);
}

bool node_code_add(struct node_code *code, const char *payload, size_t size, uint64_t time_ns) {
    if (bytes_used(code) > code->bytes_kept + code->bytes_kept / 2 + SPARE_BYTES) clear_out(code);
    bool is_sound = true;
    for (struct wire_node_code report; size >= sizeof report;) {
        memcpy(&report, payload, sizeof report);
        size_t length = sizeof report + wire_padded(report.name_size);
        if (length > size || report.name_size > WIRE_NODE_MAX_NAME) break;
        struct code_map *map = report.is_bytecode ? &code->bytecode : &code->machine_code;
        is_sound &= report.moved_from ? add_moved(map, &report, time_ns)
                                      : add_new(map, &report, payload + sizeof report, time_ns);
        payload += length;
        size -= length;
    }
    return is_sound && !size;
}

void node_code_free(struct node_code *code) {
    code_map_free(&code->machine_code);
    code_map_free(&code->bytecode);
}
