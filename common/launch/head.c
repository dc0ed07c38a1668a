#include "common/launch/head.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

#include <fcntl.h>

enum head_result head_open(struct head *head, int directory, const char *path) {
    // Opening anything but a regular file can block, or have effects.
    head->status = (struct stat){0};
    long found = SYS(newfstatat, directory, path, &head->status, 0);
    if (found == -EPERM) return HEAD_UNREADABLE;
    if (found < 0 || !S_ISREG(head->status.st_mode)) return HEAD_MISSING;

    head->descriptor = SYS(openat, directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (head->descriptor < 0) return HEAD_UNREADABLE;
    long size = SYS(read, head->descriptor, head->text, sizeof head->text);
    head->size = size > 0 ? (size_t)size : 0;
    if (size < 0) head_close(head);
    return size < 0 ? HEAD_UNREADABLE : HEAD_OPEN;
}

void head_close(const struct head *head) { SYS(close, head->descriptor); }

bool head_is_elf(const struct head *head) { return head->size > EI_CLASS && text_after(head->text, ELFMAG); }

bool head_is_for_this_cpu(const struct head *head) {
    return head->size >= sizeof head->elf && head_is_elf(head) && head->elf.e_ident[EI_CLASS] == ELFCLASS64 &&
           head->elf.e_machine == ARCH_ELF_MACHINE;
}

bool head_read(const struct head *head, void *to, size_t size, uint64_t offset) {
    if (offset > head->size || size > head->size - offset)
        return SYS(pread64, head->descriptor, to, size, offset) == (long)size;
    bytes_copy(to, head->text + offset, size);
    return true;
}

bool head_read_segment(const struct head *head, size_t index, Elf64_Phdr *segment) {
    return index < head->elf.e_phnum &&
           head_read(head, segment, sizeof *segment, head->elf.e_phoff + index * sizeof *segment);
}
