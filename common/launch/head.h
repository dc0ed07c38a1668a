// An open program or library, with the start of its file. That nearly always holds the program headers and
// the loader's name.
#ifndef TICKPROF_COMMON_LAUNCH_HEAD_H
#define TICKPROF_COMMON_LAUNCH_HEAD_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

struct head {
    long descriptor;
    size_t size;
    struct stat status;
    union {
        Elf64_Ehdr elf;
        char text[1024];
    };
};

enum head_result { HEAD_OPEN, HEAD_MISSING, HEAD_UNREADABLE };

// Anything but a regular file counts as missing. `path` may not lie in `head`. Close only after HEAD_OPEN.
enum head_result head_open(struct head *head, int directory, const char *path);
void head_close(const struct head *head);

bool head_is_elf(const struct head *head);
bool head_is_for_this_cpu(const struct head *head);

// Reads exactly `size` bytes from anywhere in the file.
bool head_read(const struct head *head, void *to, size_t size, uint64_t offset);
bool head_read_segment(const struct head *head, size_t index, Elf64_Phdr *segment);

#endif
