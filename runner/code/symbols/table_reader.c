#include "code/symbols/table_reader.h"

#include "base/memory.h"
#include "code/image/elf_fetch.h"
#include "code/image/go_table.h"
#include "code/symbols/aliases.h"
#include "code/symbols/stubs.h"
#include "code/unwind/arch/derive.h"

#include <lzma.h>
#include <string.h>

#define MAX_UNPACKED_BYTES (256 << 20)
#define MAX_MEASURED_SYMBOLS 256
#define SYMBOL_OF_RUST "rust_eh_personality" // rustc merges functions itself.

static bool is_code(Elf *elf, const GElf_Sym *symbol, GElf_Shdr *section) {
    unsigned type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE) &&
           symbol->st_shndx < SHN_LORESERVE && gelf_getshdr(elf_getscn(elf, symbol->st_shndx), section) &&
           (section->sh_flags & SHF_EXECINSTR) && symbol->st_value - section->sh_addr < section->sh_size;
}

// A symbol without a size reaches to the end of its function in .eh_frame. Failing that, it reaches to the
// next function, but only in a full table: in .dynsym, hidden functions may lie between.
static uint64_t guess_end(const struct image_contents *contents, uint64_t start, const GElf_Shdr *section,
                          bool table_is_full) {
    const struct frame_range *range = frame_ranges_find(&contents->ranges, start);
    if (range) return range->end;
    if (!table_is_full) return start + 1;
    uint64_t next = frame_ranges_gap(&contents->ranges, start).end, end = section->sh_addr + section->sh_size;
    return next < end ? next : end;
}

static bool is_variable(const GElf_Sym *symbol, unsigned type) {
    return GELF_ST_TYPE(symbol->st_info) == type && symbol->st_shndx != SHN_UNDEF && symbol->st_size;
}

// Without `contents`, the variables of that type.
static void add_symbols(struct symbol_table *table, Elf *elf, const struct image_contents *contents,
                        unsigned type) {
    aliases_note_linker(table, elf);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header, code;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name || !name[0] || !(contents ? is_code(elf, &symbol, &code) : is_variable(&symbol, type)))
                continue;
            table->folds_exported |= strcmp(name, SYMBOL_OF_RUST) == 0;
            uint64_t start = symbol.st_value;
            uint64_t end = symbol.st_size ? start + symbol.st_size
                                          : guess_end(contents, start, &code, header.sh_type == SHT_SYMTAB);
            VECTOR_PUSH(&table->symbols, {start, end, name, .sized = symbol.st_size != 0,
                                          .local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                                          .weak = GELF_ST_BIND(symbol.st_info) == STB_WEAK,
                                          .is_indirect = GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC});
        }
    }
}

static void add_elf_symbols(struct symbol_table *table, Elf *elf, const struct image_contents *contents) {
    add_symbols(table, elf, contents, STT_FUNC);
}

// .gnu_debugdata is an ELF file with the symbols that .dynsym lacks, compressed with xz.
static void unpack(struct symbol_table *table, const Elf_Data *packed) {
    lzma_ret result = LZMA_BUF_ERROR;
    for (size_t capacity = 1 << 20; result == LZMA_BUF_ERROR && capacity <= MAX_UNPACKED_BYTES;
         capacity *= 4) {
        table->unpacked_bytes = memory_resize(table->unpacked_bytes, capacity, 1);
        uint64_t memory_limit = MAX_UNPACKED_BYTES;
        size_t used = 0, size = 0;
        result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &used, packed->d_size,
                                           (uint8_t *)table->unpacked_bytes, &size, capacity);
        if (result != LZMA_OK) continue;
        table->unpacked_bytes = memory_resize(table->unpacked_bytes, size + 1, 1);
        table->unpacked = elf_memory(table->unpacked_bytes, size);
    }
}

static void add_go_function(void *table, uint64_t start, uint64_t end, const char *name) {
    VECTOR_PUSH(&((struct symbol_table *)table)->symbols, {start, end, name, .sized = true});
}

static void add_stripped_symbols(struct symbol_table *table, const struct image_contents *contents,
                                 struct search *search) {
    if (search_find(search, elf_file_has_symbols, &table->separate) &&
        !elf_fetch_tables(&table->separate.file, table->separate.elf))
        debug_file_close(&table->separate);
    if (table->separate.elf) {
        add_elf_symbols(table, table->separate.elf, contents);
        debug_file_release_descriptor(&table->separate);
        return;
    }
    if (contents->packed_symbols) unpack(table, contents->packed_symbols);
    if (table->unpacked) add_elf_symbols(table, table->unpacked, contents);
    if (contents->go_table) go_table_each(contents->go_table, add_go_function, table);
}

static void merge(struct symbol_table *table, struct symbol_table *derived) {
    VECTOR_EACH (symbol, &derived->symbols) VECTOR_PUSH(&table->symbols, *symbol);
    symbol_table_free(derived);
    symbol_table_arrange(table);
}

void symbol_table_read(struct symbol_table *table, const struct image_contents *contents,
                       struct search *search) {
    static const struct image_contents nothing;
    if (contents) add_elf_symbols(table, contents->elf, contents);
    if (!contents || !elf_file_has_symbols(contents->elf))
        add_stripped_symbols(table, contents ? contents : &nothing, search);
    symbol_table_arrange(table);
    struct symbol_table derived = {0};
    if (contents) stubs_name_sections(&derived, table, contents);
    merge(table, &derived);
}

void symbol_table_read_variables(struct symbol_table *table, const struct image_contents *contents,
                                 const struct symbol_table *functions, bool of_threads) {
    unsigned type = of_threads ? STT_TLS : STT_OBJECT;
    add_symbols(table, contents->elf, NULL, type);
    if (functions->separate.elf) add_symbols(table, functions->separate.elf, NULL, type);
    symbol_table_arrange(table);
}

void symbol_table_add_jump_targets(struct symbol_table *table, struct image *image) {
    struct symbol_table derived = {0};
    stubs_name_jump_targets(&derived, table, image);
    merge(table, &derived);
}

void symbol_table_measure_unsized(struct symbol_table *table, struct image *image) {
    struct code_reader code = {.image = image};
    size_t measured = 0;
    for (size_t i = 0; i < table->symbols.count && measured < MAX_MEASURED_SYMBOLS; i++) {
        struct symbol *symbol = &table->symbols.items[i];
        if (symbol->sized || symbol->end != symbol->start + 1) continue;
        measured++;
        uint64_t end = derive_function_end(&code, symbol->start);
        if (i + 1 < table->symbols.count && end > symbol[1].start) end = symbol[1].start;
        if (end > symbol->end) symbol->end = end;
    }
    code_reader_free(&code);
}
