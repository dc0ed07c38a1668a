#include "code/symbols/symbols.h"

#include "arch/instructions.h"
#include "base/map.h"
#include "base/memory.h"
#include "code/image/elf_section.h"
#include "code/symbols/aliases.h"
#include "code/symbols/table_reader.h"
#include "code/unwind/function_finder.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_INFLATED_FILES = 8, MAX_INFLATED_FILE_BYTES = 8 << 20, MAX_INFLATED_BYTES = 32 << 20 };

struct symbolizer {
    struct map inflated; // By image.
    uint64_t inflated_bytes;
    VECTOR(const struct image *) to_inflate;
    struct map tables; // By image, and the type of its variables or zero.
    struct search_paths paths;
    struct function_finder finder;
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
    function_finder_free(&symbolizer->finder);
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

static struct symbol_table *table_of(struct symbolizer *symbolizer, struct image *image,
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

static struct symbol_frame frame_of_symbol(struct symbol_table *table, struct symbol *symbol) {
    struct symbol_frame frame = {symbol_name(symbol), symbol->start, symbol->end, .named = true,
                                 .own_name = symbol_name(symbol)};
    const struct folding *folding = aliases_find_folding(table, symbol);
    if (folding) frame.function = folding->name, frame.aliases = folding->aliases;
    return frame;
}

static struct symbol_frame signal_frame(uint64_t start, uint64_t end) {
    static const char name[] = "[signal frame]";
    return (struct symbol_frame){name, start, end, .named = true, .own_name = name};
}

// What the machine code shows of a function, within the gap that the symbols leave.
static bool find_function(struct symbolizer *symbolizer, struct image *image,
                          const struct symbol_table *table, uint64_t address, struct frame_range *function) {
    if (!function_finder_find(&symbolizer->finder, image, address, function)) return false;
    const struct symbol *symbols = table->symbols.items;
    size_t next = VECTOR_COUNT_LEADING(symbol, &table->symbols, symbol->start <= address);
    if (next < table->symbols.count) function->end = MIN(function->end, symbols[next].start);
    for (const struct symbol *before = next ? &symbols[next - 1] : NULL; before;
         before = before->outer ? before - before->outer : NULL)
        function->start = MAX(function->start, before->end);
    return true;
}

struct symbol_frame symbolizer_lookup(struct symbolizer *symbolizer, struct image *image, uint64_t address) {
    static const struct symbol_frame unnamed = {.function = "[unnamed code]"};
    const struct image_contents *contents = image ? image_contents(image) : NULL;
    if (!contents) return unnamed;
    struct symbol_table *table = table_of(symbolizer, image, contents);
    struct symbol *symbol = symbol_table_find(table, address);
    if (symbol) return frame_of_symbol(table, symbol);
    const struct frame_range *range = frame_ranges_find(&contents->ranges, address);
    if (!range && is_musl_signal_return(image, address))
        return signal_frame(address, address + ARCH_SIGNAL_RETURN_BYTES);
    if (range && range->is_signal_frame) return signal_frame(range->start, range->end);
    struct frame_range function = range ? *range : (struct frame_range){0};
    if (!range && !find_function(symbolizer, image, table, address, &function)) return unnamed;
    snprintf(symbolizer->made_up_name, sizeof symbolizer->made_up_name, "func@0x%" PRIx64, function.start);
    return (struct symbol_frame){symbolizer->made_up_name, function.start, function.end, .named = false};
}

static struct symbol *find_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address,
                                    bool is_thread_local) {
    const struct image_contents *contents = image_contents(image);
    if (!contents) return NULL;
    struct map_key key = MAP_KEY((uintptr_t)image, is_thread_local ? STT_TLS : STT_OBJECT);
    struct symbol_table *variables = map_get_pointer(&symbolizer->tables, key);
    if (!variables) {
        variables = memory_zeroed(1, sizeof *variables);
        symbol_table_read_variables(variables, contents, table_of(symbolizer, image, contents),
                                    is_thread_local);
        map_put_pointer(&symbolizer->tables, key, variables);
    }
    return symbol_table_find(variables, address);
}

char *symbolizer_name_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address) {
    struct symbol *symbol = find_variable(symbolizer, image, address, false);
    if (!symbol) return NULL;
    return address == symbol->start
               ? memory_copy_string(symbol_name(symbol))
               : memory_format("%s+0x%" PRIx64, symbol_name(symbol), address - symbol->start);
}

static struct variable find_section(struct image *image, uint64_t address) {
    const struct image_contents *contents = image_contents(image);
    for (Elf_Scn *section = NULL; contents && (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && (header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
            address - header.sh_addr < header.sh_size)
            return (struct variable){elf_section_name(contents->elf, &header), header.sh_addr, header.sh_size,
                                     true};
    }
    return (struct variable){0};
}

struct variable symbolizer_find_variable(struct symbolizer *symbolizer, struct image *image, uint64_t address,
                                         bool is_thread_local) {
    struct symbol *symbol = find_variable(symbolizer, image, address, is_thread_local);
    if (symbol)
        return (struct variable){symbol_name(symbol), symbol->start, symbol->end - symbol->start, false};
    return is_thread_local ? (struct variable){0} : find_section(image, address);
}
