// The files that a program has handed over, kept until it announces the code that they hold.
#ifndef TICKPROF_RESOLVER_HANDED_FILES_H
#define TICKPROF_RESOLVER_HANDED_FILES_H

#include "base/vector.h"

#include <stdint.h>

struct handed_file {
    char *path;
    uint64_t time_ns;
    int descriptor;
};

typedef VECTOR(struct handed_file) handed_file_list; // The oldest first.

// Takes the descriptor.
void handed_files_add(handed_file_list *files, const char *path, int descriptor, uint64_t time_ns);

// These return a descriptor that is the caller's, or -1.
int handed_files_take(handed_file_list *files, const char *path);
int handed_files_copy(const handed_file_list *files, uint64_t inode);

// A file that was never announced must not keep its file system busy.
void handed_files_close_before(handed_file_list *files, uint64_t time_ns);

#endif
