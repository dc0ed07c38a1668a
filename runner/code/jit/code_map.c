#include "code/jit/code_map.h"

#include "base/memory.h"

#include <string.h>

enum { MAX_BYTES = 256 << 20, MAX_ADDRESS_BITS = 57 };

// Each piece is listed in blocks of about its own size, so that a large one does not cost thousands of
// entries.
static const unsigned block_bits[] = {9, 14, 20};

struct listing {
    const struct generated_code *code;
    const struct listing *older;
    size_t order;
};

static void *own(struct code_map *map, const void *bytes, size_t size) {
    void *copy = memory_copy(bytes, size);
    VECTOR_PUSH(&map->owned, copy);
    map->bytes_used += size + 8 * sizeof(void *);
    return copy;
}

static const char *intern(struct code_map *map, const char *text) {
    struct map_key key = map_key_of_string(0, text);
    const char *known = map_get_pointer(&map->texts, key);
    if (!known) map_put_pointer(&map->texts, key, known = own(map, text, strlen(text) + 1));
    return known;
}

void code_map_free(struct code_map *map) {
    VECTOR_EACH (memory, &map->owned) free(*memory);
    VECTOR_FREE(&map->owned);
    VECTOR_FREE(&map->pieces);
    map_free(&map->blocks);
    map_free(&map->texts);
    map->bytes_used = 0;
}

static int by_offset(const void *left, const void *right) {
    return COMPARE(((const struct code_line *)left)->offset, ((const struct code_line *)right)->offset);
}

static const struct code_line *copy_lines(struct code_map *map, const struct generated_code *code) {
    if (!code->line_count) return NULL;
    struct code_line *lines = own(map, code->lines, code->line_count * sizeof *lines);
    for (size_t index = 0; index < code->line_count; index++)
        if (lines[index].file) lines[index].file = intern(map, lines[index].file);
    qsort(lines, code->line_count, sizeof *lines, by_offset);
    return lines;
}

static const struct code_call *copy_calls(struct code_map *map, const struct generated_code *code) {
    if (!code->call_count) return NULL;
    struct code_call *calls = own(map, code->calls, code->call_count * sizeof *calls);
    for (size_t index = 0; index < code->call_count; index++)
        calls[index].callee = intern(map, calls[index].callee);
    return calls;
}

static bool has_room_for(const struct code_map *map, const struct generated_code *code) {
    return code->size && code->size <= CODE_MAP_MAX_SIZE && !(code->start >> MAX_ADDRESS_BITS) &&
           map->bytes_used <= MAX_BYTES;
}

// The map must own all that the code points to.
static const struct generated_code *list(struct code_map *map, const struct generated_code *code) {
    const struct generated_code *copy = own(map, code, sizeof *code);
    VECTOR_PUSH(&map->pieces, copy);

    size_t level = 0;
    while (level + 1 < COUNT_OF(block_bits) && code->size >> block_bits[level] > 4) level++;
    unsigned bits = block_bits[level];
    for (uint64_t block = code->start >> bits; block <= (code->start + code->size - 1) >> bits; block++) {
        struct listing listing = {copy, map_get_pointer(&map->blocks, MAP_KEY(block, bits)),
                                  map->owned.count};
        map_put_pointer(&map->blocks, MAP_KEY(block, bits), own(map, &listing, sizeof listing));
    }
    return copy;
}

const struct generated_code *code_map_add(struct code_map *map, const struct generated_code *code) {
    if (!has_room_for(map, code)) return NULL;
    struct generated_code copy = *code;
    copy.name = intern(map, code->name);
    copy.lines = copy_lines(map, code);
    copy.calls = copy_calls(map, code);
    return list(map, &copy);
}

const struct generated_code *code_map_move(struct code_map *map, uint64_t from, uint64_t to,
                                           uint64_t time_ns) {
    const struct generated_code *old = code_map_find(map, from, UINT64_MAX);
    if (!old || old->start != from) return NULL;
    struct generated_code moved = *old;
    moved.start = to;
    moved.time_ns = time_ns;
    return has_room_for(map, &moved) ? list(map, &moved) : NULL;
}

static bool fits_better(const struct listing *one, const struct listing *other, uint64_t time_ns) {
    uint64_t one_ns = one->code->time_ns, other_ns = other->code->time_ns;
    if (one_ns == other_ns) return one->order > other->order;
    if ((one_ns <= time_ns) != (other_ns <= time_ns)) return one_ns <= time_ns;
    return one_ns <= time_ns ? one_ns > other_ns : one_ns < other_ns;
}

const struct generated_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time_ns) {
    const struct listing *best = NULL;
    for (size_t level = 0; level < COUNT_OF(block_bits); level++) {
        unsigned bits = block_bits[level];
        const struct listing *listing = map_get_pointer(&map->blocks, MAP_KEY(address >> bits, bits));
        for (; listing; listing = listing->older) {
            if (address - listing->code->start >= listing->code->size) continue;
            if (!best || fits_better(listing, best, time_ns)) best = listing;
            if (listing->code->time_ns <= time_ns) break; // The rest are older.
        }
    }
    return best ? best->code : NULL;
}

void code_map_drop_replaced(struct code_map *map, uint64_t time_ns) {
    struct code_map kept = {0};
    VECTOR_EACH (piece, &map->pieces) {
        const struct generated_code *code = *piece;
        if (code->time_ns > time_ns || (code_map_find(map, code->start, time_ns) == code &&
                                        code_map_find(map, code->start + code->size - 1, time_ns) == code))
            code_map_add(&kept, code);
    }
    code_map_free(map);
    *map = kept;
}

const struct code_line *code_map_line(const struct generated_code *code, uint64_t address) {
    size_t started =
        COUNT_LEADING(line, code->lines, code->line_count, line->offset <= address - code->start);
    return code->line_count ? &code->lines[started ? started - 1 : 0] : NULL;
}
