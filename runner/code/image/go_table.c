#include "code/image/go_table.h"

#include <stdbool.h>
#include <string.h>

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

// Offsets are from the header's start.
struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t function_count, file_count, text_address;
    uint64_t names_offset, unused_offsets[3], functions_offset;
};

// A row of the list of functions, and the start of the next, where this one's code ends.
struct row {
    uint32_t start, record_offset, end;
};
enum { ROW_BYTES = offsetof(struct row, end) };

struct record {
    uint32_t start, name_offset;
};

static bool read_at(const char *bytes, size_t size, uint64_t offset, void *to, size_t wanted) {
    if (offset > size || wanted > size - offset) return false;
    memcpy(to, bytes + offset, wanted);
    return true;
}

void go_table_read(const char *bytes, size_t size, go_function_taker *take, void *context) {
    struct header header;
    if (!read_at(bytes, size, 0, &header, sizeof header) ||
        (header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) ||
        header.pointer_bytes != sizeof(uint64_t) || !header.text_address)
        return;
    const char *last_nul = memrchr(bytes, '\0', size);
    for (uint64_t index = 0; last_nul && index < header.function_count; index++) {
        struct row row;
        struct record record;
        if (!read_at(bytes, size, header.functions_offset + index * ROW_BYTES, &row, sizeof row) ||
            !read_at(bytes, size, header.functions_offset + row.record_offset, &record, sizeof record))
            return;
        uint64_t name = header.names_offset + record.name_offset;
        uint64_t start = header.text_address + row.start, end = header.text_address + row.end;
        if (name < (uint64_t)(last_nul - bytes) && bytes[name] && start < end)
            take(context, start, end, bytes + name);
    }
}
