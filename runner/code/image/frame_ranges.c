#include "code/image/frame_ranges.h"

#include "base/map.h"
#include "code/image/elf_section.h"

#include <dwarf.h>
#include <string.h>

// What a CIE says of its FDEs: a DW_EH_PE encoding in the low byte, and these flags.
enum { FORMAT_KNOWN = 0x100, FORMAT_SIGNAL = 0x200 };

// Zero for the variable-length encodings, which no linker uses for addresses.
static size_t encoded_size(unsigned encoding) {
    switch (encoding & 7) {
    case DW_EH_PE_udata2: return 2;
    case DW_EH_PE_udata4: return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8: return 8;
    default: return 0;
    }
}

// `address` is where the bytes are in the image.
static uint64_t decode(unsigned encoding, const uint8_t *bytes, uint64_t address) {
    size_t size = encoded_size(encoding);
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    if ((encoding & DW_EH_PE_signed) && size < 8 && (bytes[size - 1] & 0x80)) value |= UINT64_MAX << 8 * size;
    return (encoding & 0x70) == DW_EH_PE_pcrel ? address + value : value;
}

static unsigned format_of(const Dwarf_CIE *cie) {
    unsigned format = FORMAT_KNOWN | (strchr(cie->augmentation, 'S') ? FORMAT_SIGNAL : 0);
    size_t offset = 0;
    for (const char *letter = cie->augmentation; *letter && offset < cie->augmentation_data_size; letter++) {
        if (*letter == 'R') return format | cie->augmentation_data[offset];
        if (*letter == 'P') offset += 1 + encoded_size(cie->augmentation_data[offset]);
        if (*letter == 'L') offset++;
    }
    return format;
}

static bool find_segment(Elf *elf, uint32_t type, uint64_t address, GElf_Phdr *segment) {
    for (int i = 0; gelf_getphdr(elf, i, segment); i++)
        if (segment->p_type == type && (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
            return true;
    return false;
}

// Without section headers only the start is known, from .eh_frame_hdr. A terminator marks the end.
static Elf_Data *find_eh_frame_by_segments(Elf *elf, uint64_t *address) {
    enum { ENCODING_OFFSET = 1, POINTER_OFFSET = 4, HEADER_SIZE = 12 };
    GElf_Phdr segment;
    if (!find_segment(elf, PT_GNU_EH_FRAME, 0, &segment)) return NULL;
    Elf_Data *header = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, HEADER_SIZE, ELF_T_BYTE);
    const uint8_t *bytes = header ? header->d_buf : NULL;
    if (!bytes || !encoded_size(bytes[ENCODING_OFFSET])) return NULL;
    *address = decode(bytes[ENCODING_OFFSET], bytes + POINTER_OFFSET, segment.p_vaddr + POINTER_OFFSET);
    if (!find_segment(elf, PT_LOAD, *address, &segment)) return NULL;
    uint64_t skip = *address - segment.p_vaddr;
    return elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + skip), segment.p_filesz - skip, ELF_T_BYTE);
}

static Elf_Data *find_eh_frame(Elf *elf, uint64_t *address) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_find(elf, ".eh_frame", &header);
    if (!section) return find_eh_frame_by_segments(elf, address);
    *address = header.sh_addr;
    return elf_rawdata(section, NULL);
}

static int compare_ranges(const void *left, const void *right) {
    return COMPARE(((const struct frame_range *)left)->start, ((const struct frame_range *)right)->start);
}

void frame_ranges_sort(struct frame_ranges *ranges) { VECTOR_SORT(&ranges->sorted, compare_ranges); }

// Returns what dwarf_next_cfi does.
static int parse_entry(const struct frame_ranges *ranges, Dwarf_Off offset, Dwarf_Off *next,
                       Dwarf_CFI_Entry *entry) {
    const unsigned char *identity = (const unsigned char *)elf_getident(ranges->elf, NULL);
    return dwarf_next_cfi(identity, ranges->section, !ranges->is_debug_frame, offset, next, entry);
}

static bool has_addresses(const Dwarf_FDE *fde, unsigned format) {
    size_t size = encoded_size(format);
    return format && size && fde->end - fde->start >= (ptrdiff_t)(2 * size);
}

static void read_ranges(struct frame_ranges *ranges, uint64_t section_address) {
    const uint8_t *section = ranges->section ? ranges->section->d_buf : NULL;
    if (!section) return;
    struct map formats = {0}; // By the CIE's offset.
    for (Dwarf_Off offset = 0, next = 0; offset <= UINT32_MAX; offset = next) {
        Dwarf_CFI_Entry entry;
        int result = parse_entry(ranges, offset, &next, &entry);
        if (result > 0 || next <= offset) break;
        if (result < 0) continue;
        if (dwarf_cfi_cie_p(&entry)) {
            map_put(&formats, MAP_KEY(offset, 0), format_of(&entry.cie));
            continue;
        }
        const Dwarf_FDE *fde = &entry.fde;
        unsigned format = (unsigned)map_get(&formats, MAP_KEY(fde->CIE_pointer, 0));
        if (!has_addresses(fde, format)) continue;
        uint64_t start = decode(format, fde->start, section_address + (uint64_t)(fde->start - section));
        uint64_t end = start + decode(format, fde->start + encoded_size(format), 0);
        if (start < end)
            VECTOR_PUSH(&ranges->sorted, {start, end, (format & FORMAT_SIGNAL) != 0, (uint32_t)offset});
    }
    map_free(&formats);
    frame_ranges_sort(ranges);
}

void frame_ranges_read_eh_frame(struct frame_ranges *ranges, Elf *elf) {
    uint64_t address = 0;
    *ranges = (struct frame_ranges){.elf = elf, .section = find_eh_frame(elf, &address)};
    read_ranges(ranges, address);
}

void frame_ranges_read_debug_frame(struct frame_ranges *ranges, Elf *elf, Elf_Scn *inflated_section) {
    *ranges = (struct frame_ranges){
        .elf = elf, .section = elf_getdata(inflated_section, NULL), .is_debug_frame = true};
    read_ranges(ranges, 0);
}

static size_t count_started(const struct frame_ranges *ranges, uint64_t address) {
    return VECTOR_COUNT_LEADING(range, &ranges->sorted, range->start <= address);
}

const struct frame_range *frame_ranges_find(const struct frame_ranges *ranges, uint64_t address) {
    size_t count = count_started(ranges, address);
    return count && address < ranges->sorted.items[count - 1].end ? &ranges->sorted.items[count - 1] : NULL;
}

bool frame_ranges_find_entry(const struct frame_ranges *ranges, uint64_t address, struct frame_entry *entry) {
    const struct frame_range *range = frame_ranges_find(ranges, address);
    Dwarf_CFI_Entry own, common;
    Dwarf_Off next;
    if (!range || parse_entry(ranges, range->entry_offset, &next, &own) != 0 ||
        parse_entry(ranges, own.fde.CIE_pointer, &next, &common) != 0)
        return false;
    const uint8_t *body = own.fde.start + 2 * encoded_size(format_of(&common.cie));
    *entry = (struct frame_entry){range->start, range->end, common.cie, body, own.fde.end};
    return true;
}

struct frame_range frame_ranges_gap(const struct frame_ranges *ranges, uint64_t address) {
    size_t count = count_started(ranges, address);
    return (struct frame_range){.start = count ? ranges->sorted.items[count - 1].end : 0,
                                .end = count < ranges->sorted.count ? ranges->sorted.items[count].start
                                                                    : UINT64_MAX};
}
