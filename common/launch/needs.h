// Finds out whether a program needs libc, itself or through its libraries. One that does not, such as a pure
// Go program, may point the thread pointer anywhere, and calls none of the functions that we hook.
#ifndef TICKPROF_COMMON_LAUNCH_NEEDS_H
#define TICKPROF_COMMON_LAUNCH_NEEDS_H

#include "common/launch/head.h"
#include "wire/records.h"

// WIRE_SAMPLED, WIRE_NO_LIBC, or WIRE_UNREADABLE where a library that might tell was not found.
// `library_path` is LD_LIBRARY_PATH, or NULL. A program that names libc itself usually takes two reads.
enum wire_verdict needs_inspect(const struct head *program, const char *library_path);

#endif
