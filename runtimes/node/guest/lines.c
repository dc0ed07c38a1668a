#include "runtimes/node/guest/lines.h"

#include "common/bare/bytes.h"
#include "runtimes/node/guest/bytecode_sizes.h"
#include "runtimes/node/guest/sampler.h"

// A position is a flag for C++ sources, an offset in a script, and an inlining. Both numbers count from 1.
enum { POSITION_IS_EXTERNAL = 1, SCRIPT_OFFSET_BITS = 30, INLINING_BITS = 16 };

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
    struct wire_node_place last; // In `lines`.
};

// Walks V8's table of positions, which holds differences from the entry before.
struct cursor {
    struct heap_bytes bytes;
    int64_t offset; // In the code; -1 for a function's entry.
    uint64_t position;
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

static uint64_t take_number(struct heap_bytes *bytes) {
    uint64_t number = 0;
    for (unsigned shift = 0; bytes->next < bytes->end && shift < 64; shift += 7) {
        uint8_t byte = *bytes->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) break;
    }
    return number;
}

static bool advance(struct cursor *cursor) {
    if (cursor->bytes.next == cursor->bytes.end) return false;
    cursor->offset += (uint32_t)take_number(&cursor->bytes) >> (heap_has_flagged_offsets() ? 2 : 1);
    uint64_t zigzag = take_number(&cursor->bytes);
    cursor->position += zigzag >> 1 ^ -(zigzag & 1);
    return true;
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

static struct wire_node_place place_of(const struct piece *piece, uint64_t position) {
    if (position & POSITION_IS_EXTERNAL) return (struct wire_node_place){0};
    uint32_t script_offset = (uint32_t)(position >> 1) & ((1U << SCRIPT_OFFSET_BITS) - 1),
             call = (uint32_t)(position >> (1 + SCRIPT_OFFSET_BITS)) & ((1U << INLINING_BITS) - 1);
    struct heap_script script = heap_script_of(function_of(piece, call));
    return (struct wire_node_place){script_offset ? heap_line_at(&script, script_offset - 1) : 0, call};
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
    if (entry.place.line == piece->last.line && entry.place.call == piece->last.call) return;
    piece->last = entry.place;
    table_add(&piece->lines, &entry, sizeof entry);
}

// Baseline code is a prologue, and then a span for each bytecode. False unless both end together.
static bool add_baseline_lines(struct piece *piece, struct cursor cursor) {
    struct heap_bytes bytecode = piece->code.bytecode, spans = piece->code.bytecode_spans;
    int64_t offset = -1, machine_offset = 0;
    for (bool has_more = advance(&cursor); spans.next < spans.end;) {
        for (; has_more && cursor.offset <= offset; has_more = advance(&cursor))
            add_line(piece, machine_offset, cursor.position);
        machine_offset += (uint32_t)take_number(&spans);
        size_t size = offset < 0 ? 0 : bytecode_sizes_of_next(bytecode);
        if (offset >= 0 && !size) return false;
        bytecode.next += size;
        offset = bytecode.next - piece->code.bytecode.next;
    }
    return bytecode.next == bytecode.end;
}

void node_lines_add(const struct wire_node_report *report, heap_object function) {
    struct piece piece = {.function = function,
                          .lines.report = {.start = report->start, .subject = WIRE_NODE_LINES}};
    bool is_bytecode = report->subject == WIRE_NODE_BYTECODE;
    if (!(is_bytecode ? heap_read_bytecode : heap_read_machine_code)(report->start, &piece.code)) return;
    add_calls(&piece);
    struct cursor cursor = {piece.code.positions, .offset = -1};
    if (!piece.code.bytecode.next)
        while (advance(&cursor)) add_line(&piece, cursor.offset, cursor.position);
    else if (!add_baseline_lines(&piece, cursor))
        return;
    table_add(&piece.lines, &(struct wire_node_line){.offset = report->size}, sizeof(struct wire_node_line));
    table_flush(&piece.lines);
}
