// The files that a program has handed over, kept until it announces the code that they hold.
#ifndef TICKPROF_RECORDER_HANDED_FILES_H
#define TICKPROF_RECORDER_HANDED_FILES_H

#include "recorder/model.h"

// Takes the descriptor.
void handed_files_add(struct process *process, const struct event_file *file, int descriptor);

// These return a descriptor that is the caller's, or -1.
int handed_files_take(struct program *program, const char *path);
int handed_files_copy(const struct program *program, uint64_t inode);

// A file that was never announced must not keep its file system busy.
void handed_files_close_before(struct program *program, uint64_t time_ns);

#endif
