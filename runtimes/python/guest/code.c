#include "runtimes/python/guest/code.h"

#include "common/bare/bytes.h"

enum { WAYS = 8 }; // The slots in which a key may be.

// Keys are mixed with the process's id, since the runner knows nothing of a fork's child.
static _Atomic uint64_t sent[WIRE_PYTHON_SLOTS];
static _Atomic unsigned evictions;

// Aligned to 8 bytes.
struct span {
    const void *bytes;
    size_t size;
};

enum { NAME, FILE_NAME, LINE_TABLE, PART_COUNT };

static size_t length_up_to(const struct python_objects *objects, uintptr_t object, size_t most) {
    size_t length = python_word(objects->memory, object + objects->python->layout.object.size);
    return length < most ? length : most;
}

static struct span span_in(struct python_objects *objects, uintptr_t object, enum python_type type,
                           size_t offset, size_t size) {
    if (!python_reaches(objects, object, type, object + offset + size)) return (struct span){0};
    return (struct span){target_view(objects->memory, object + offset, size), size};
}

static struct span read_text(struct python_objects *objects, uintptr_t string,
                             struct wire_python_text *text) {
    const struct python_layout *layout = &objects->python->layout;
    *text = (struct wire_python_text){.width = 1};
    if (!python_is_live_member(objects, string, PYTHON_STRING)) return (struct span){0};
    struct python_characters characters =
        python_characters_of(layout, (uint32_t)python_int(objects->memory, string + layout->string.state));
    if (!characters.width) return (struct span){0};
    size_t size = length_up_to(objects, string, WIRE_PYTHON_MAX_CHARACTERS) * characters.width;
    struct span span = span_in(objects, string, PYTHON_STRING, characters.offset, size);
    *text = (struct wire_python_text){(uint16_t)(span.size / characters.width), characters.width};
    return span;
}

static struct span read_line_table(struct python_objects *objects, uintptr_t table) {
    if (!python_is_live_member(objects, table, PYTHON_BYTES)) return (struct span){0};
    return span_in(objects, table, PYTHON_BYTES, objects->python->layout.bytes_data,
                   length_up_to(objects, table, WIRE_PYTHON_MAX_LINE_TABLE));
}

static uint64_t hash_of(uint64_t seed, struct span span) {
    uint64_t rest = 0;
    for (size_t index = span.size / 8 * 8; index < span.size; index++)
        rest = rest << 8 | ((const uint8_t *)span.bytes)[index];
    return wire_hash(wire_hash(seed, span.bytes, span.size), &rest, sizeof rest);
}

static bool send(const struct host *host, const struct wire_python_code *head, const struct span *parts) {
    size_t size = sizeof *head + parts[NAME].size + parts[FILE_NAME].size + parts[LINE_TABLE].size;
    void *payload = host->claim_payload(RUNTIME_python, WIRE_PYTHON_CODE, size);
    if (!payload) return false;
    void *end = bytes_copy(payload, head, sizeof *head);
    for (size_t part = 0; part < PART_COUNT; part++)
        end = bytes_copy(end, parts[part].bytes, parts[part].size);
    host->publish_payload(payload);
    return true;
}

static void send_if_new(const struct host *host, struct wire_python_code *head, const struct span *parts) {
    uint64_t mark = head->key ^ host->process_id();
    uint32_t first = head->key % (WIRE_PYTHON_SLOTS / WAYS) * WAYS;
    for (head->slot = first; head->slot < first + WAYS && sent[head->slot]; head->slot++)
        if (sent[head->slot] == mark) return;
    if (head->slot == first + WAYS) head->slot = first + evictions++ % WAYS;
    if (send(host, head, parts)) sent[head->slot] = mark;
}

// Pages that were never written stay so.
void python_code_forget_sent(void) {
    for (size_t slot = 0; slot < COUNT_OF(sent); slot++)
        if (sent[slot]) sent[slot] = 0;
}

enum python_code_verdict python_code_refer(struct python_objects *objects, uintptr_t code,
                                           struct wire_python_entry *entry) {
    if (!python_is_live(objects, code, PYTHON_CODE)) return PYTHON_CODE_DEAD;
    const struct python_layout *layout = &objects->python->layout;
    uintptr_t name = python_word(objects->memory, code + layout->code.name),
              file = python_word(objects->memory, code + layout->code.file);
    struct wire_python_code head = {.first_line =
                                        (uint32_t)python_int(objects->memory, code + layout->code.first_line),
                                    .minor = layout->minor};
    if (!head.first_line && name == file) return PYTHON_CODE_HIDDEN; // From 3.13 one is around each __init__.

    const struct span parts[PART_COUNT] = {
        read_text(objects, name, &head.name), read_text(objects, file, &head.file),
        read_line_table(objects, python_word(objects->memory, code + layout->code.line_table))};
    head.line_table_size = (uint32_t)parts[LINE_TABLE].size;
    head.key = wire_hash(0, &head, sizeof head);
    for (size_t part = 0; part < PART_COUNT; part++) head.key = hash_of(head.key, parts[part]);
    send_if_new(objects->python->host, &head, parts);
    entry->key = head.key;
    entry->slot = (uint16_t)head.slot;
    return PYTHON_CODE_SHOWN;
}
