// Keeps a binary's contents within reach until the end of the run, though it is deleted or rebuilt meanwhile.
// A small one is copied, and a large one is held open. Both have a limit over all files. Not thread-safe.
#ifndef TICKPROF_CODE_IMAGE_KEPT_FILE_H
#define TICKPROF_CODE_IMAGE_KEPT_FILE_H

#include "code/image/elf_file.h"

struct kept_file;

// The file stays the caller's. NULL past the limits.
struct kept_file *kept_file_create(struct file *file);
void kept_file_free(struct kept_file *kept);

// NULL where a file that is held open has been written to. End the result before freeing `kept`.
// For an isolated child, since nothing is fetched (os/files/file.h).
Elf *kept_file_begin(struct kept_file *kept);

int kept_file_descriptor(const struct kept_file *kept); // -1 for a copy.

#endif
