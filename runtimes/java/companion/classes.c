#include "runtimes/java/companion/classes.h"

#include "runtimes/java/companion/layout.h"

enum { WORD = sizeof(uintptr_t), MAX_KNOWN_CLASSES = 160, MAX_NAME = 64, MAX_FIELDS_SIZE = 1024 };

struct field {
    uint32_t name_index, type_index, offset;
};

// Cuts the text at MAX_NAME.
static bool read_symbol(struct visit *visit, uintptr_t symbol, char text[MAX_NAME]) {
    uint16_t length = 0;
    if (!symbol || !visit_read(visit, &length, symbol + layout.symbol_length, sizeof length)) return false;
    if (length >= MAX_NAME) length = MAX_NAME - 1;
    text[length] = '\0';
    return visit_read(visit, text, symbol + layout.symbol_text, length);
}

// They are in one array, of which the tables list only a few entries.
uintptr_t classes_find(struct visit *visit, const char *name) {
    char text[MAX_NAME];
    for (size_t index = 0; index < MAX_KNOWN_CLASSES; index++) {
        uintptr_t class = visit_pointer(visit, layout.known_classes + index * WORD);
        if (class && read_symbol(visit, visit_pointer(visit, class + layout.class_name), text) &&
            text_equal(text, name))
            return class;
    }
    return 0;
}

// Since JDK 21: a name, a type, an offset, access flags and HotSpot's flags, of which three add a number.
static struct field next_in_stream(struct java_stream *stream) {
    enum { HAS_VALUE = 1, IS_GENERIC = 4, IS_CONTENDED = 16 };
    struct field field;
    field.name_index = java_stream_number(stream);
    field.type_index = java_stream_number(stream);
    field.offset = java_stream_number(stream);
    java_stream_number(stream);
    uint32_t extras = java_stream_number(stream) & (HAS_VALUE | IS_GENERIC | IS_CONTENDED);
    for (; extras; extras &= extras - 1) java_stream_number(stream);
    return field;
}

static struct field next_in_array(struct java_stream *stream) {
    enum { TAG_BITS = 2 };
    struct {
        uint16_t access, name_index, type_index, value_index;
        uint32_t tagged_offset;
    } entry = {0};
    if ((size_t)(stream->end - stream->next) < sizeof entry) return (struct field){0};
    bytes_copy(&entry, stream->next, sizeof entry);
    stream->next += sizeof entry;
    return (struct field){entry.name_index, entry.type_index, entry.tagged_offset >> TAG_BITS};
}

static bool read_in_pool(struct visit *visit, uintptr_t pool, uint32_t index, char text[MAX_NAME]) {
    return index &&
           read_symbol(visit, visit_pointer(visit, pool + layout.pool_size + (size_t)index * WORD), text);
}

uint32_t classes_field(struct visit *visit, uintptr_t class, const char *name, char type) {
    if (!class) return 0;
    bool is_stream = layout.class_field_stream;
    uintptr_t pool = visit_pointer(visit, class + layout.class_pool);
    uintptr_t array =
        visit_pointer(visit, class + (is_stream ? layout.class_field_stream : layout.class_fields));
    uint8_t bytes[MAX_FIELDS_SIZE];
    uint32_t length = 0;
    if (!visit_read(visit, &length, array, sizeof length)) return 0;
    size_t size = is_stream ? length : length * sizeof(uint16_t);
    if (size > sizeof bytes) size = sizeof bytes;
    if (!visit_read(visit, bytes, array + sizeof length, size)) return 0;

    // The fields that HotSpot adds come last, and their names are not in the pool.
    struct java_stream stream = {bytes, bytes + size, layout.lowest_byte};
    uint16_t count = 0;
    if (is_stream) {
        count = (uint16_t)java_stream_number(&stream);
        java_stream_number(&stream);
    } else {
        visit_read(visit, &count, class + layout.class_field_count, sizeof count);
    }
    for (char text[MAX_NAME]; count; count--) {
        struct field field = is_stream ? next_in_stream(&stream) : next_in_array(&stream);
        if (read_in_pool(visit, pool, field.name_index, text) && text_equal(text, name))
            return read_in_pool(visit, pool, field.type_index, text) && *text == type ? field.offset : 0;
    }
    return 0;
}

// The low bits are flags.
uint32_t classes_instance_size(struct visit *visit, uintptr_t class) {
    uint32_t helper = 0;
    return class && visit_read(visit, &helper, class + layout.class_size, sizeof helper)
               ? helper & -(uint32_t)WORD
               : 0;
}
