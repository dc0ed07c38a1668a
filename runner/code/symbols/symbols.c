#include "code/symbols/symbols.h"

#include "arch/instructions.h"
#include "base/map.h"
#include "base/memory.h"
#include "code/symbols/table_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_INFLATED_FILES = 8, MAX_INFLATED_FILE_BYTES = 8 << 20, MAX_INFLATED_BYTES = 32 << 20 };

struct symbolizer {
    struct map inflated; // By image.
    uint64_t inflated_bytes;
    VECTOR(const struct image *) to_inflate;
    struct map tables; // By image, and whether of its variables.
    struct search_paths paths;
    char made_up_name[sizeof "func@0x" + 16];
};

struct symbolizer *symbolizer_create(char *const *search_folders) {
    struct symbolizer *symbolizer = memory_zeroed(1, sizeof *symbolizer);
    symbolizer->paths.folders = search_folders;
    return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    if (!symbolizer) return;
    MAP_EACH (entry, &symbolizer->tables) {
        symbol_table_free(entry->pointer);
        free(entry->pointer);
    }
    map_free(&symbolizer->tables);
    MAP_EACH (entry, &symbolizer->inflated) {
        debug_file_close(entry->pointer);
        free(entry->pointer);
    }
    map_free(&symbolizer->inflated);
    VECTOR_FREE(&symbolizer->to_inflate);
    free(symbolizer);
}

static void inflate_ahead(struct symbolizer *symbolizer, const struct image *image,
                          const struct debug_file *found) {
    struct debug_file file;
    if (symbolizer->inflated.count == MAX_INFLATED_FILES || found->identity.size > MAX_INFLATED_FILE_BYTES ||
        image_has_dwarf(image) || !debug_file_open(&file, found->path))
        return;
    bool is_read = file_fetch(&file.file, 0, UINT64_MAX) && file_has_identity(&file.file, &found->identity);
    uint64_t size = is_read ? debug_file_inflated_size(file.elf) : 0;
    struct error ignored;
    if (!size || size > MAX_INFLATED_BYTES - symbolizer->inflated_bytes || !elf_file_has_dwarf(file.elf) ||
        !debug_file_inflate(file.elf, &ignored)) {
        debug_file_close(&file);
        return;
    }
    symbolizer->inflated_bytes += size;
    map_put_pointer(&symbolizer->inflated, MAP_KEY(image, 0), memory_copy(&file, sizeof file));
}

void symbolizer_inflate_ahead(struct symbolizer *symbolizer) {
    VECTOR_EACH (image, &symbolizer->to_inflate) {
        const struct symbol_table *table = map_get_pointer(&symbolizer->tables, MAP_KEY(*image, 0));
        inflate_ahead(symbolizer, *image, &table->separate);
    }
    symbolizer->to_inflate.count = 0;
}

const struct debug_file *symbolizer_inflated_file(const struct symbolizer *symbolizer,
                                                  const struct image *image) {
    return map_get_pointer(&symbolizer->inflated, MAP_KEY(image, 0));
}

static const struct symbol_table *table_of(struct symbolizer *symbolizer, struct image *image,
                                           const struct image_contents *contents) {
    struct map_key key = MAP_KEY((uintptr_t)image, 0);
    struct symbol_table *table = map_get_pointer(&symbolizer->tables, key);
    if (table) return table;
    table = memory_zeroed(1, sizeof *table);
    struct search search = {.paths = &symbolizer->paths,
                            .path = image_path(image),
                            .build_id = image_build_id(image),
                            .binary = contents->elf};
    symbol_table_read(table, contents, &search);
    if (table->separate.path) VECTOR_PUSH(&symbolizer->to_inflate, image);
    if (strcmp(image_path(image), "[vdso]") == 0) symbol_table_add_jump_targets(table, image);
    if (image_has_musl(image)) symbol_table_measure_unsized(table, image);
    map_put_pointer(&symbolizer->tables, key, table);
    return table;
}

static bool is_musl_signal_return(struct image *image, uint64_t address) {
    uint8_t code[ARCH_SIGNAL_RETURN_BYTES];
    return image_has_musl(image) && image_read_code(image, address, code, sizeof code) &&
           instructions_are_signal_return(code);
}

struct symbol_frame symbolizer_lookup(struct symbolizer *symbolizer, struct image *image, uint64_t address) {
    static const struct symbol_frame unnamed = {.function = "[unnamed code]"};
    const struct image_contents *contents = image ? image_contents(image) : NULL;
    if (!contents) return unnamed;
    struct symbol *symbol = symbol_table_find(table_of(symbolizer, image, contents), address);
    if (symbol) return (struct symbol_frame){symbol_name(symbol), symbol->start, symbol->end, .named = true};
    const struct frame_range *range = frame_ranges_find(&contents->ranges, address);
    if (!range && is_musl_signal_return(image, address))
        return (struct symbol_frame){"[signal frame]", address, address + ARCH_SIGNAL_RETURN_BYTES,
                                     .named = true};
    if (!range) return unnamed;
    if (range->is_signal_frame)
        return (struct symbol_frame){"[signal frame]", range->start, range->end, .named = true};
    snprintf(symbolizer->made_up_name, sizeof symbolizer->made_up_name, "func@0x%" PRIx64, range->start);
    return (struct symbol_frame){symbolizer->made_up_name, range->start, range->end, .named = false};
}

char *symbolizer_name_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address) {
    const struct image_contents *contents = image_contents(image);
    if (!contents) return NULL;
    struct map_key key = MAP_KEY((uintptr_t)image, true);
    struct symbol_table *variables = map_get_pointer(&symbolizer->tables, key);
    if (!variables) {
        variables = memory_zeroed(1, sizeof *variables);
        symbol_table_read_variables(variables, contents, table_of(symbolizer, image, contents));
        map_put_pointer(&symbolizer->tables, key, variables);
    }
    struct symbol *symbol = symbol_table_find(variables, address);
    if (!symbol) return NULL;
    return address == symbol->start
               ? memory_copy_string(symbol_name(symbol))
               : memory_format("%s+0x%" PRIx64, symbol_name(symbol), address - symbol->start);
}
