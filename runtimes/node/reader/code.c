#include "runtimes/node/reader/code.h"

#include "base/memory.h"
#include "code/jit/names.h"

#include <fnmatch.h>
#include <string.h>

enum { SPARE_BYTES = 16 << 20 }; // Of replaced code, before it is first cleared out.
enum { MAX_TABLE_ENTRIES = 1 << 20 };

static uint32_t flags_of(const char *name) {
    // The first that fits counts.
    static const struct {
        const char *pattern;
        uint32_t flags;
    } kinds[] = {
        {"Builtin:InterpreterEntryTrampoline*", NODE_CODE_INTERPRETS | NODE_CODE_IS_GLUE},
        {"Builtin:InterpreterEnterAt*", NODE_CODE_INTERPRETS | NODE_CODE_IS_GLUE},
        {"Builtin:Interpreter*", NODE_CODE_IS_GLUE},
        {"Builtin:BaselineOutOfLinePrologue", NODE_CODE_IS_GLUE | NODE_CODE_MAKES_FRAME},
        {"Builtin:*Baseline*", NODE_CODE_IS_GLUE},
        {"Builtin:Call_*", NODE_CODE_IS_GLUE},
        {"Builtin:CallFunction_*", NODE_CODE_IS_GLUE},
        {"Builtin:CEntry*", NODE_CODE_IS_GLUE},
        {"Builtin:JSEntry*", NODE_CODE_IS_GLUE | NODE_CODE_IS_ENTRY},
        {"Builtin:JSConstructStub*", NODE_CODE_IS_GLUE},
        {"Builtin:Allocate*", NODE_CODE_IS_UNANNOUNCED},
        {"Builtin:RecordWrite*", NODE_CODE_IS_UNANNOUNCED},
        {"Builtin:*Barrier*", NODE_CODE_IS_UNANNOUNCED},
        {"Builtin:*", 0},
        {"BytecodeHandler:*", NODE_CODE_IS_GLUE | NODE_CODE_IS_HANDLER},
    };
    if (*name == 'R') return NODE_CODE_IS_ENTRY; // A regular expression.
    if (*name != 'B') return 0;
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        if (fnmatch(kinds[index].pattern, name, 0) == 0) return kinds[index].flags | NODE_CODE_IS_BUILTIN;
    return 0;
}

static void drop_tables(struct node_code *code) { code->calls.count = code->lines.count = 0; }

// A part that follows a lost one is left out, and so its table never gets its end.
static void add_table_part(struct node_code *code, const struct wire_node_report *report, const char *tail) {
    if (code->tables_start != report->start) drop_tables(code);
    code->tables_start = report->start;
    bool has_calls = report->subject == WIRE_NODE_CALLS;
    size_t entry_size = has_calls ? sizeof *code->calls.items : sizeof *code->lines.items,
           *count = has_calls ? &code->calls.count : &code->lines.count;
    if (report->first_index != *count || *count > MAX_TABLE_ENTRIES) return;
    for (size_t offset = 0; offset + entry_size <= report->tail_size; offset += entry_size) {
        if (has_calls)
            VECTOR_PUSH(&code->calls, {0});
        else
            VECTOR_PUSH(&code->lines, {0});
        void *entries = has_calls ? (void *)code->calls.items : (void *)code->lines.items;
        memcpy((char *)entries + (*count - 1) * entry_size, tail + offset, entry_size);
    }
}

static struct code_line *make_lines(const struct node_code *code, size_t count) {
    struct code_line *lines = memory_zeroed(count + 1, sizeof *lines);
    for (size_t index = 0; index < count; index++) {
        const struct wire_node_line *line = &code->lines.items[index];
        lines[index] = (struct code_line){line->offset, line->place.line, .call = line->place.call};
    }
    return lines;
}

static struct code_call *make_calls(const struct node_code *code, size_t count) {
    struct code_call *calls = memory_zeroed(count + 1, sizeof *calls);
    for (size_t index = 0; index < count; index++) {
        const struct wire_node_call *call = &code->calls.items[index];
        const struct generated_code *callee = code_map_find(&code->bytecode, call->bytecode, UINT64_MAX);
        calls[index] = (struct code_call){callee && callee->start == call->bytecode ? callee->name : "",
                                          call->place.line, call->place.call};
    }
    return calls;
}

static bool add_new(struct node_code *code, struct code_map *map, const struct wire_node_report *report,
                    const char *tail, uint64_t time_ns) {
    bool has_tables = code->tables_start == report->start && code->lines.count &&
                      code->lines.items[code->lines.count - 1].offset == report->size;
    size_t line_count = has_tables ? code->lines.count - 1 : 0,
           call_count = has_tables ? code->calls.count : 0;
    char *name = memory_format("%.*s", report->tail_size, tail);
    uint32_t flags = flags_of(name) | report->prologue;
    // With --interpreted-frames-native-stack, each function has a copy of the interpreter's entry.
    if (map == &code->machine_code && jit_name_is_interpreted(name)) flags |= NODE_CODE_INTERPRETS;
    struct code_line *lines = make_lines(code, line_count);
    struct code_call *calls = make_calls(code, call_count);
    struct generated_code piece = {.start = report->start,
                                   .size = report->size,
                                   .time_ns = time_ns,
                                   .name = name,
                                   .lines = lines,
                                   .line_count = line_count,
                                   .flags = flags,
                                   .calls = calls,
                                   .call_count = call_count};
    bool is_sound = !*name || !piece.size || code_map_add(map, &piece);
    free(calls);
    free(lines);
    free(name);
    drop_tables(code);
    return is_sound;
}

// V8 also moves code that it has never reported.
static bool add_moved(struct code_map *map, const struct wire_node_report *report, uint64_t time_ns) {
    const struct generated_code *old = code_map_find(map, report->moved_from, UINT64_MAX);
    return !old || old->start != report->moved_from || code_map_move(map, old->start, report->start, time_ns);
}

static bool add_report(struct node_code *code, const struct wire_node_report *report, const char *tail,
                       uint64_t time_ns) {
    if (report->subject == WIRE_NODE_CALLS || report->subject == WIRE_NODE_LINES) {
        add_table_part(code, report, tail);
        return true;
    }
    struct code_map *map = report->subject == WIRE_NODE_BYTECODE ? &code->bytecode : &code->machine_code;
    return report->moved_from ? add_moved(map, report, time_ns) : add_new(code, map, report, tail, time_ns);
}

static size_t bytes_used(const struct node_code *code) {
    return code->machine_code.bytes_used + code->bytecode.bytes_used;
}

// V8 reports no code as freed, but it reuses the addresses. What stays only for samples that are held back
// goes in a second clearing, or it would put off the next one until the maps are full.
void node_code_clear_out(struct node_code *code, uint64_t oldest_sample_ns, uint64_t now_ns) {
    bool has_grown = bytes_used(code) > code->bytes_kept + code->bytes_kept / 2 + SPARE_BYTES;
    if (!has_grown && !(code->clear_again_ns && oldest_sample_ns >= code->clear_again_ns)) return;
    code_map_drop_replaced(&code->machine_code, oldest_sample_ns);
    code_map_drop_replaced(&code->bytecode, oldest_sample_ns);
    code->bytes_kept = bytes_used(code);
    code->clear_again_ns = has_grown && oldest_sample_ns < now_ns ? now_ns : 0;
}

bool node_code_add(struct node_code *code, const char *payload, size_t size, uint64_t time_ns) {
    bool is_sound = true;
    for (struct wire_node_report report; size >= sizeof report;) {
        memcpy(&report, payload, sizeof report);
        size_t length = sizeof report + wire_padded(report.tail_size);
        if (length > size || report.tail_size > WIRE_NODE_MAX_TAIL) break;
        is_sound &= add_report(code, &report, payload + sizeof report, time_ns);
        payload += length;
        size -= length;
    }
    return is_sound && !size;
}

void node_code_free(struct node_code *code) {
    code_map_free(&code->machine_code);
    code_map_free(&code->bytecode);
    VECTOR_FREE(&code->calls);
    VECTOR_FREE(&code->lines);
}
