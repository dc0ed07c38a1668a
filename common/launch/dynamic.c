#include "common/launch/dynamic.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

Elf64_Dyn dynamic_entry(struct dynamic *dynamic, size_t index) {
    if (index - dynamic->piece_start >= dynamic->piece_count) {
        dynamic->piece_start = index - index % COUNT_OF(dynamic->piece);
        long size = SYS(pread64, dynamic->file->descriptor, dynamic->piece, sizeof dynamic->piece,
                        dynamic->offset + dynamic->piece_start * sizeof(Elf64_Dyn));
        dynamic->piece_count = size > 0 ? (size_t)size / sizeof(Elf64_Dyn) : 0;
    }
    size_t position = index - dynamic->piece_start;
    return position < dynamic->piece_count ? dynamic->piece[position] : (Elf64_Dyn){.d_tag = DT_NULL};
}

static bool find_offset(const struct head *file, uint64_t address, uint64_t *offset) {
    Elf64_Phdr segment = {0};
    for (size_t index = 0; head_read_segment(file, index, &segment); index++) {
        *offset = address - segment.p_vaddr + segment.p_offset;
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) return true;
    }
    return false;
}

bool dynamic_open(struct dynamic *dynamic, const struct head *file) {
    dynamic->file = file;
    dynamic->count = dynamic->piece_start = dynamic->piece_count = 0;
    Elf64_Phdr segment = {0};
    for (size_t index = 0; segment.p_type != PT_DYNAMIC; index++)
        if (!head_read_segment(file, index, &segment)) return index == file->elf.e_phnum;
    dynamic->offset = segment.p_offset;

    bool has_strings = false;
    for (; dynamic->count < segment.p_filesz / sizeof(Elf64_Dyn); dynamic->count++) {
        Elf64_Dyn entry = dynamic_entry(dynamic, dynamic->count);
        if (entry.d_tag == DT_NULL) break;
        if (entry.d_tag == DT_STRTAB)
            has_strings = find_offset(file, entry.d_un.d_ptr, &dynamic->strings_offset);
    }
    return has_strings;
}

bool dynamic_read_string(const struct dynamic *dynamic, Elf64_Dyn entry, char *to, size_t room) {
    long size = SYS(pread64, dynamic->file->descriptor, to, room, dynamic->strings_offset + entry.d_un.d_val);
    for (long index = 0; index < size; index++)
        if (!to[index]) return true;
    *to = '\0';
    return false;
}
