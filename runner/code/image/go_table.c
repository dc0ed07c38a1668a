#include "code/image/go_table.h"

#include "base/memory.h"
#include "code/image/elf_section.h"

#include <stddef.h>
#include <string.h>

#define MAGIC_1_18 UINT32_C(0xfffffff0)
#define MAGIC_1_20 UINT32_C(0xfffffff1)

// Up to Go 1.25, a C linker merges the table of position-independent code into this section.
#define MERGED_SECTION ".data.rel.ro"
#define MODULE_SECTION ".go.module"

enum {
    FLAG_TOP_FRAME = 1,
    FLAG_SP_WRITE = 2,
    MODULE_LOWEST_PC_OFFSET = 160, // Of `minpc` in runtime.moduledata.
};

// Offsets are from the header's start.
struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_bytes, pointer_bytes;
    uint64_t function_count, file_count, text_address;
    uint64_t names_offset, units_offset, files_offset, values_offset, functions_offset;
};

// A row of the list of functions, and the start of the next, where this one's code ends.
struct row {
    uint32_t start, record_offset, end;
};
enum { ROW_BYTES = offsetof(struct row, end) };

struct record {
    uint32_t start, name_offset, argument_bytes, defer_return, frame_sizes_offset, unused[4];
    struct {
        uint8_t id, flags, unused[2];
    } kinds[2]; // Go 1.20 has a line number in place of the first.
};

struct go_table {
    const char *bytes;
    size_t size;
    size_t names_end; // After the last NUL.
    struct header header;
};

static bool read_at(const struct go_table *table, uint64_t offset, void *to, size_t wanted) {
    if (offset > table->size || wanted > table->size - offset) return false;
    memcpy(to, table->bytes + offset, wanted);
    return true;
}

static bool read_row(const struct go_table *table, uint64_t index, struct row *row) {
    return read_at(table, table->header.functions_offset + index * ROW_BYTES, row, sizeof *row);
}

static bool read_header(struct go_table *table) {
    const struct header *header = &table->header;
    return read_at(table, 0, &table->header, sizeof *header) &&
           (header->magic == MAGIC_1_18 || header->magic == MAGIC_1_20) && !header->padding[0] &&
           !header->padding[1] && header->pointer_bytes == sizeof(uint64_t) &&
           header->names_offset < header->functions_offset && header->functions_offset < table->size &&
           header->function_count < (table->size - header->functions_offset) / ROW_BYTES;
}

static Elf_Scn *find_own_section(Elf *elf, GElf_Shdr *header) {
    Elf_Scn *section = elf_section_find(elf, ".gopclntab", header);
    return section ? section : elf_section_find(elf, MERGED_SECTION ".gopclntab", header);
}

static bool is_merged(Elf *elf) {
    GElf_Shdr header;
    return elf_section_find(elf, ".go.buildinfo", &header) && !find_own_section(elf, &header);
}

bool go_table_needs_section(Elf *elf, const char *name) {
    return strstr(name, ".gopclntab") || strcmp(name, MODULE_SECTION) == 0 ||
           (strcmp(name, MERGED_SECTION) == 0 && is_merged(elf));
}

static bool locate(Elf *elf, struct go_table *table, uint64_t *address) {
    GElf_Shdr header;
    Elf_Scn *section =
        is_merged(elf) ? elf_section_find(elf, MERGED_SECTION, &header) : find_own_section(elf, &header);
    const Elf_Data *data = elf_getdata(section, NULL);
    for (size_t skip = 0; data && data->d_buf && skip < data->d_size; skip += sizeof(uint64_t)) {
        table->bytes = (const char *)data->d_buf + skip;
        table->size = data->d_size - skip;
        *address = header.sh_addr + skip;
        if (read_header(table)) return true;
    }
    return false;
}

// lld leaves zero in a pointer that the loader will set, and has its value in the relocation alone.
static uint64_t find_relocated(Elf *elf, uint64_t address) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == address && !GELF_R_SYM(relocation.r_info))
                return (uint64_t)relocation.r_addend;
    }
    return 0;
}

// From Go 1.26 on the header does not have it. With cgo it is not the start of .text either.
static uint64_t find_text_in_module(Elf *elf, const struct go_table *table) {
    GElf_Shdr header;
    const Elf_Data *data = elf_getdata(elf_section_find(elf, MODULE_SECTION, &header), NULL);
    uint64_t lowest;
    struct row first;
    if (!data || !data->d_buf || data->d_size < MODULE_LOWEST_PC_OFFSET + sizeof lowest ||
        !read_row(table, 0, &first))
        return 0;
    memcpy(&lowest, (const char *)data->d_buf + MODULE_LOWEST_PC_OFFSET, sizeof lowest);
    if (!lowest) lowest = find_relocated(elf, header.sh_addr + MODULE_LOWEST_PC_OFFSET);
    return lowest ? lowest - first.start : 0;
}

// A later Go may keep the address elsewhere, and no names are better than wrong ones.
static bool fits_code(Elf *elf, const struct go_table *table) {
    struct row first, last;
    if (!read_row(table, 0, &first) || !read_row(table, table->header.function_count - 1, &last))
        return false;
    uint64_t start = table->header.text_address + first.start, end = table->header.text_address + last.end;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) && start < end &&
            start >= segment.p_vaddr && end - segment.p_vaddr <= segment.p_memsz)
            return true;
    return false;
}

struct go_table *go_table_read(Elf *elf) {
    struct go_table table;
    uint64_t address, *text = &table.header.text_address;
    if (!locate(elf, &table, &address)) return NULL;
    if (!*text) *text = find_text_in_module(elf, &table);
    if (!*text) *text = find_relocated(elf, address + offsetof(struct header, text_address));
    const char *last_nul = memrchr(table.bytes, '\0', table.size); // The header has one.
    table.names_end = (size_t)(last_nul - table.bytes);
    return fits_code(elf, &table) ? memory_copy(&table, sizeof table) : NULL;
}

static bool read_function(const struct go_table *table, uint64_t index, struct go_function *function) {
    const struct header *header = &table->header;
    struct row row;
    struct record record = {0};
    bool has_line = header->magic == MAGIC_1_20;
    if (!read_row(table, index, &row) ||
        !read_at(table, header->functions_offset + row.record_offset, &record,
                 sizeof record - (has_line ? 0 : sizeof *record.kinds)))
        return false;
    uint64_t name = header->names_offset + record.name_offset;
    uint8_t flags = record.kinds[has_line].flags;
    *function = (struct go_function){
        .start = header->text_address + row.start,
        .end = header->text_address + row.end,
        .name = name < table->names_end ? table->bytes + name : "",
        .is_outermost = flags & FLAG_TOP_FRAME,
        .sets_stack_pointer = flags & FLAG_SP_WRITE,
        .frame_sizes = record.frame_sizes_offset ? header->values_offset + record.frame_sizes_offset : 0};
    return true;
}

void go_table_each(const struct go_table *table, go_function_taker *take, void *context) {
    struct go_function function;
    for (uint64_t index = 0; index < table->header.function_count; index++)
        if (read_function(table, index, &function) && *function.name && function.start < function.end)
            take(context, function.start, function.end, function.name);
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_function *function) {
    uint64_t low = 0, offset = address - table->header.text_address;
    for (uint64_t high = table->header.function_count; high - low > 1;) {
        uint64_t middle = (low + high) / 2;
        struct row row;
        if (!read_row(table, middle, &row)) return false;
        *(row.start <= offset ? &low : &high) = middle;
    }
    return read_function(table, low, function) && address >= function->start && address < function->end;
}

static bool read_varint(const struct go_table *table, uint64_t *offset, uint32_t *value) {
    *value = 0;
    uint8_t byte;
    for (unsigned shift = 0; shift < 32 && read_at(table, (*offset)++, &byte, 1); shift += 7) {
        *value |= (uint32_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80)) return true;
    }
    return false;
}

// The sizes are pairs: a change, in zigzag form and from -1 on, and the length of code for which it holds.
bool go_table_frame_size(const struct go_table *table, const struct go_function *function, uint64_t address,
                         uint32_t *size) {
    uint64_t offset = function->frame_sizes;
    *size = UINT32_MAX;
    for (uint64_t end = function->start; end <= address;) {
        uint32_t change, length;
        if (!offset || !read_varint(table, &offset, &change) || !change ||
            !read_varint(table, &offset, &length))
            return false;
        *size += change & 1 ? ~(change >> 1) : change >> 1;
        end += (uint64_t)length * table->header.instruction_bytes;
    }
    return *size <= INT32_MAX;
}
