#include "runtimes/java/companion/methods.h"

#include "common/bare/slot.h"
#include "runtimes/java/companion/layout.h"

enum { HAS_LINE_TABLE = 1, MAX_LINE_ENTRY = 7 };

// Of a structure that has been copied.
#define FIELD(type, copy, offset) (*(const volatile __typeof__(type) *)((copy) + (offset)))

// Returns the end of the text and its NUL, or NULL.
static char *append_symbol(struct visit *visit, char *to, uintptr_t symbol) {
    uint16_t length = 0;
    if (!to || !symbol || !visit_read(visit, &length, symbol + layout.symbol_length, sizeof length))
        return NULL;
    if (length >= WIRE_JAVA_MAX_TEXT) length = WIRE_JAVA_MAX_TEXT - 1;
    if (!length || !visit_read(visit, to, symbol + layout.symbol_text, length)) return NULL;
    to[length] = '\0';
    return to + text_length(to) + 1;
}

static uintptr_t symbol_in_pool(struct visit *visit, uintptr_t pool, uint16_t index) {
    return visit_pointer(visit, pool + layout.pool_size + index * sizeof(uintptr_t));
}

static char *append_names(struct visit *visit, char *to, uintptr_t pool, uint16_t name_index) {
    _Alignas(8) char copy[LAYOUT_MAX_HEADER];
    if (!visit_read(visit, copy, pool, layout.pool_size)) return NULL;
    uintptr_t class = FIELD(uintptr_t, copy, layout.pool_class);
    to = append_symbol(visit, to, visit_pointer(visit, class + layout.class_name));
    if (to) to = append_symbol(visit, to, symbol_in_pool(visit, pool, name_index));
    if (!to) return NULL;
    uint16_t file_index = layout.pool_file_index ? FIELD(uint16_t, copy, layout.pool_file_index) : 0;
    if (layout.class_file_index)
        visit_read(visit, &file_index, class + layout.class_file_index, sizeof file_index);
    // The methods behind method handles have tiny pools of their own, with this index left over from a class.
    if (file_index && file_index < FIELD(int32_t, copy, layout.pool_length))
        return append_symbol(visit, to, symbol_in_pool(visit, pool, file_index));
    *to = '\0';
    return to + 1;
}

// The line table follows the bytecodes. Its size is not stored, so this is an upper bound.
static uint32_t lines_size(const char *body, uint32_t bytecode_count) {
    size_t whole = FIELD(uint32_t, body, layout.body_words) * sizeof(uintptr_t);
    size_t before = layout.body_size + bytecode_count;
    if (!(FIELD(uint8_t, body, layout.body_flags) & HAS_LINE_TABLE) || whole < before) return 0;
    size_t most = (size_t)MAX_LINE_ENTRY * (bytecode_count + 1);
    if (most > WIRE_JAVA_MAX_LINES) most = WIRE_JAVA_MAX_LINES;
    return (uint32_t)(whole - before < most ? whole - before : most);
}

// Fills `visit->method`, and returns its size in whole words: zero where this is no Method.
static size_t read_method(struct visit *visit, uintptr_t method) {
    _Alignas(8) char copy[LAYOUT_MAX_HEADER];
    uintptr_t body = visit_pointer(visit, method + layout.method_body);
    if (!body || !visit_read(visit, copy, body, layout.body_size)) return 0;
    char *end = append_names(visit, visit->method.rest, FIELD(uintptr_t, copy, layout.body_pool),
                             FIELD(uint16_t, copy, layout.body_name_index));
    if (!end) return 0;

    struct wire_java_method *header = &visit->method.header;
    uint32_t count = FIELD(uint16_t, copy, layout.body_bytecode_count);
    *header =
        (struct wire_java_method){method,
                                  body + layout.body_size,
                                  count,
                                  lines_size(copy, count),
                                  layout.lowest_byte,
                                  layout.family == LIKE_8 ? JAVA_8_FRAME_BYTECODE : JAVA_FRAME_BYTECODE};
    if (header->lines_size && !visit_read(visit, end, header->bytecodes + count, header->lines_size))
        return 0;
    for (end += header->lines_size; (uintptr_t)end % sizeof(uint64_t); end++) *end = '\0';
    return (size_t)(end - (char *)header);
}

void methods_describe(struct visit *visit, uintptr_t method) {
    if (!method || method % sizeof(uintptr_t) || visit->gave_up) return;
    size_t slot = slot_of_key(method, REMEMBERED_METHOD_BITS);
    struct remembered_method *known = &visit->remembered->methods[slot];
    if (known->checked == (method ^ visit->epoch)) return;

    size_t size = read_method(visit, method);
    uint64_t hash = wire_hash(visit->process_id, &visit->method, size);
    if (size && known->sent != hash) visit_send(visit, WIRE_JAVA_METHOD, &visit->method, size);
    if (visit->gave_up) return;
    known->sent = hash;
    known->checked = method ^ visit->epoch;
}
