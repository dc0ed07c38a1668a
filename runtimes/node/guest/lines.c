#include "runtimes/node/guest/lines.h"

#include "common/bare/bytes.h"
#include "runtimes/node/guest/bytecode_sizes.h"
#include "runtimes/node/guest/positions.h"
#include "runtimes/node/guest/sampler.h"

enum { DOUBT_BITS = 8192 };

// One table on its way to the batch.
struct table {
    struct wire_node_report report;
    uint32_t count;
    uint8_t tail[WIRE_NODE_MAX_TAIL / 2];
};

struct piece {
    struct heap_code code;
    heap_object function;
    struct table lines;
    struct wire_node_place last;    // In `lines`.
    uint8_t doubts[DOUBT_BITS / 8]; // Hashes of positions that may be wrong.
};

static void table_flush(struct table *table) {
    if (table->report.tail_size) node_batch_add(&table->report, table->tail);
    table->report.first_index = table->count;
    table->report.tail_size = 0;
}

static void table_add(struct table *table, const void *entry, uint16_t size) {
    if (table->report.tail_size + size > (int)sizeof table->tail) table_flush(table);
    bytes_copy(table->tail + table->report.tail_size, entry, size);
    table->report.tail_size += size;
    table->count++;
}

static size_t inlining_count(const struct piece *piece) {
    return (size_t)(piece->code.inlinings.end - piece->code.inlinings.next) / sizeof(struct heap_inlining);
}

static const struct heap_inlining *inlining_of(const struct piece *piece, size_t call) {
    return (const struct heap_inlining *)piece->code.inlinings.next + call - 1;
}

static heap_object function_of(const struct piece *piece, size_t call) {
    if (call > inlining_count(piece)) return 0;
    int32_t literal = call ? inlining_of(piece, call)->literal : -1;
    return literal == -1 ? piece->function : heap_function_at(piece->code.literals, literal);
}

static uint32_t doubt_bit(uint32_t call, uint32_t script_offset) {
    return (script_offset + call * 2731) % DOUBT_BITS;
}

// Maglev compiles the first round of a loop apart, and then gives the whole rest the position of the jump
// back. That is the loop's keyword, and so the one expression that lies before the last statement.
static void doubt_loops(struct piece *piece, uint32_t call) {
    heap_object function = function_of(piece, call);
    uintptr_t bytecode = heap_bytecode_of(function);
    struct heap_code code;
    if (!bytecode || !heap_read_bytecode(bytecode, &code)) return;
    struct heap_script script = heap_script_of(function);
    uint32_t statement = 0, farthest = 0;
    for (struct position_cursor cursor = position_cursor_of(code.positions); position_advance(&cursor);) {
        uint32_t offset = position_script_offset(cursor.position), bit = doubt_bit(call, offset);
        if (cursor.is_statement) statement = offset;
        if (offset > farthest) farthest = offset;
        if (offset < statement && heap_line_at(&script, offset) != heap_line_at(&script, farthest))
            piece->doubts[bit / 8] |= (uint8_t)(1U << bit % 8);
    }
}

static struct wire_node_place place_of(const struct piece *piece, uint64_t position) {
    uint32_t offset = position_script_offset(position), call = position_call(position),
             bit = doubt_bit(call, offset);
    struct heap_script script = heap_script_of(function_of(piece, call));
    bool is_known = offset != POSITION_NO_OFFSET && !(piece->doubts[bit / 8] >> bit % 8 & 1);
    return (struct wire_node_place){is_known ? heap_line_at(&script, offset) : 0, call};
}

static void add_calls(const struct piece *piece) {
    struct table calls = {.report = {.start = piece->lines.report.start, .subject = WIRE_NODE_CALLS}};
    for (size_t call = 1; call <= inlining_count(piece); call++) {
        struct wire_node_call entry = {heap_bytecode_of(function_of(piece, call)),
                                       place_of(piece, inlining_of(piece, call)->position)};
        table_add(&calls, &entry, sizeof entry);
    }
    table_flush(&calls);
}

static void add_line(struct piece *piece, int64_t offset, uint64_t position) {
    struct wire_node_line entry = {offset > 0 ? (uint32_t)offset : 0, place_of(piece, position)};
    if (piece->lines.count && entry.place.line == piece->last.line && entry.place.call == piece->last.call)
        return;
    piece->last = entry.place;
    table_add(&piece->lines, &entry, sizeof entry);
}

// Baseline code is a prologue, and then a span for each bytecode. False unless both end together.
static bool add_baseline_lines(struct piece *piece, struct position_cursor cursor) {
    struct heap_bytes bytecode = piece->code.bytecode, spans = piece->code.bytecode_spans;
    int64_t offset = -1, machine_offset = 0;
    for (bool has_more = position_advance(&cursor); spans.next < spans.end;) {
        for (; has_more && cursor.code_offset <= offset; has_more = position_advance(&cursor))
            add_line(piece, machine_offset, cursor.position);
        machine_offset += (uint32_t)position_take_number(&spans);
        size_t size = offset < 0 ? 0 : bytecode_sizes_of_next(bytecode);
        if (offset >= 0 && !size) return false;
        bytecode.next += size;
        offset = bytecode.next - piece->code.bytecode.next;
    }
    return bytecode.next == bytecode.end;
}

void node_lines_add(const struct wire_node_report *report, heap_object function, bool is_from_maglev) {
    struct piece piece = {.function = function,
                          .lines.report = {.start = report->start, .subject = WIRE_NODE_LINES}};
    bool is_bytecode = report->subject == WIRE_NODE_BYTECODE;
    if (!(is_bytecode ? heap_read_bytecode : heap_read_machine_code)(report->start, &piece.code)) return;
    for (uint32_t call = 0; is_from_maglev && call <= inlining_count(&piece); call++)
        doubt_loops(&piece, call);
    add_calls(&piece);
    struct position_cursor cursor = position_cursor_of(piece.code.positions);
    if (!piece.code.bytecode.next)
        while (position_advance(&cursor)) add_line(&piece, cursor.code_offset, cursor.position);
    else if (!add_baseline_lines(&piece, cursor))
        return;
    table_add(&piece.lines, &(struct wire_node_line){.offset = report->size}, sizeof(struct wire_node_line));
    table_flush(&piece.lines);
}
