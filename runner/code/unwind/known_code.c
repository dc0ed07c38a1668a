#include "code/unwind/known_code.h"

#include "arch/instructions.h"
#include "code/image/elf_section.h"

enum {
    CONTEXT_START_MAX_BYTES = 128,
    ENTRY_MAX_BYTES = 128,
    START_MAX_BYTES = 42,  // glibc's _start, up to the end of its call.
    STUBS_MAX_BYTES = 256, // The four functions of crtbegin.o together.
};

bool known_code_is_context_start(struct image *image, uint64_t address) {
    const struct frame_range *range = frame_ranges_find(&image_contents(image)->ranges, address);
    uint8_t code[ARCH_CONTEXT_START_BYTES];
    return range && range->end - range->start <= CONTEXT_START_MAX_BYTES &&
           image_read_code(image, range->start, code, sizeof code) && instructions_begin_context_start(code);
}

bool known_code_is_planted(struct image *image, uint64_t address) {
    const struct frame_range *range = frame_ranges_find(&image_contents(image)->ranges, address);
    uint8_t code[ARCH_CALL_MAX_BYTES + ARCH_SIGNAL_RETURN_BYTES];
    return range && range->start == address && !range->is_signal_frame &&
           image_read_code(image, address - ARCH_CALL_MAX_BYTES, code, sizeof code) &&
           !instructions_end_in_call(code) && !instructions_are_signal_return(code + ARCH_CALL_MAX_BYTES);
}

static bool has_section(const struct image_contents *contents, const char *name) {
    GElf_Shdr header;
    return elf_section_find(contents->elf, name, &header) != NULL;
}

bool known_code_is_go(const struct image_contents *contents) {
    return has_section(contents, ".go.buildinfo");
}

static bool exports(const struct image_contents *contents, const char *prefix) {
    GElf_Shdr header;
    Elf_Scn *section = elf_section_find(contents->elf, ".dynsym", &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(contents->elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && strncmp(name, prefix, strlen(prefix)) == 0) return true;
    }
    return false;
}

bool known_code_is_python(const struct image_contents *contents) {
    return exports(contents, "_PyEval_EvalFrameDefault");
}

bool known_code_is_v8(const struct image_contents *contents) {
    return exports(contents, "_ZN2v87Isolate") || exports(contents, "napi_create_");
}

bool known_code_is_plt(const struct image_contents *contents, uint64_t address) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && address - header.sh_addr < header.sh_size &&
            elf_section_is_plt(elf_section_name(contents->elf, &header)))
            return true;
    }
    return false;
}

// The loader's entry code has no unwind data, nor has that of a program from an old toolchain. Ordinary
// libraries, told by their .init section, may have an entry address that merely points at the start of their
// code.
static bool is_entry_code(const struct image_contents *contents, struct frame_range gap, uint64_t address) {
    GElf_Ehdr file;
    if (!gelf_getehdr(contents->elf, &file) || !file.e_entry || file.e_entry < gap.start) return false;
    if (!has_section(contents, ".init")) return address - file.e_entry < ENTRY_MAX_BYTES;
    return address - file.e_entry < START_MAX_BYTES &&
           (file.e_type == ET_EXEC || has_section(contents, ".interp"));
}

static bool is_stub(const struct image_contents *contents, struct frame_range gap, uint64_t address) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(contents->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        if (gap.start < header.sh_addr) gap.start = header.sh_addr;
        if (gap.end > header.sh_addr + header.sh_size) gap.end = header.sh_addr + header.sh_size;
    }
    return gap.end - gap.start <= STUBS_MAX_BYTES || known_code_is_plt(contents, address);
}

enum rule_kind known_code_kind_without_unwind_data(const struct image_contents *contents, uint64_t address) {
    struct frame_range gap = frame_ranges_gap(&contents->ranges, address);
    if (is_stub(contents, gap, address) && !is_entry_code(contents, gap, address)) return RULE_STUB;
    return is_entry_code(contents, gap, address) ? RULE_ROOT : RULE_NONE;
}

bool known_code_follows_call(struct image *image, uint64_t address) {
    uint8_t code[ARCH_CALL_MAX_BYTES];
    if (image_read_code(image, address - sizeof code, code, sizeof code))
        return instructions_end_in_call(code);
    const struct image_contents *contents = image_contents(image);
    struct go_function function;
    if (contents->go_table && go_table_find(contents->go_table, address, &function))
        return function.start != address;
    const struct frame_range *range = frame_ranges_find(&contents->ranges, address);
    return range && range->start != address;
}
