#include "code/unwind/code_reader.h"

#include "base/memory.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 16384 };

struct block {
    bool is_read;
    uint8_t bytes[BLOCK_BYTES + CODE_READER_MAX_BYTES]; // They overlap the next block's.
};

const uint8_t *code_reader_get(struct code_reader *reader, uint64_t address) {
    uint64_t start, end;
    if (!image_find_code(reader->image, address, &start, &end)) return NULL;
    uint64_t skip = (address - start) % BLOCK_BYTES, first = address - skip;
    struct block *block = map_get_pointer(&reader->blocks, MAP_KEY(first, 0));
    if (!block) {
        block = memory_zeroed(1, sizeof *block);
        size_t size = end - first < sizeof block->bytes ? end - first : sizeof block->bytes;
        block->is_read = image_read_code(reader->image, first, block->bytes, size);
        map_put_pointer(&reader->blocks, MAP_KEY(first, 0), block);
    }
    return block->is_read ? block->bytes + skip : NULL;
}

void code_reader_free(struct code_reader *reader) {
    MAP_EACH (entry, &reader->blocks) free(entry->pointer);
    map_free(&reader->blocks);
}
