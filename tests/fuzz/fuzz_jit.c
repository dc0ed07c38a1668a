// The parsers of perf maps and jitdump files. The first byte picks one, and the size of the pieces it is fed.
#include "base/memory.h"
#include "code/jit/names.h"
#include "code/jit/parser.h"
#include "fuzz.h"

static void check_code(const struct code_map *map, uint64_t address) {
    const struct generated_code *code = code_map_find(map, address, 5);
    if (!code) return;
    REQUIRE(address - code->start < code->size && *code->name);
    const struct code_line *line = code_map_line(code, address);
    REQUIRE(!line || strlen(line->file) < 1 << 20);
    struct jit_name name = jit_name_split(code->name);
    REQUIRE(*name.function);
    jit_name_free(&name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size) return 0;
    bool is_dump = data[0] & 1;
    size_t step = 1 + data[0] / 2;
    struct code_map map = {0};
    struct jit_parser parser = {.map = &map, .latest_ns = 10, .has_header = is_dump && step % 2};
    for (size_t used = 1, end = 1; end < size;) {
        end = size - end < step ? size : end + step;
        parser.is_last = end == size;
        char *piece = memory_copy(data + used, end - used);
        used += (is_dump ? jitdump_parse : perf_map_parse)(&parser, piece, end - used);
        free(piece);
        REQUIRE(used <= end && (used == end || !parser.is_last));
    }
    MAP_EACH (entry, &map.blocks) check_code(&map, (entry->key.first << entry->key.second) + 16);
    jit_parser_reset(&parser);
    code_map_free(&map);
    return 0;
}
