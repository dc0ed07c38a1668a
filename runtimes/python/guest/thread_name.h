// The name that the module `threading` has for a thread. Only from 3.14 does the kernel hear of it, and then
// of 15 bytes.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_THREAD_NAME_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_THREAD_NAME_H

#include "runtimes/python/guest/interpreter.h"
#include "runtimes/python/wire.h"

enum { PYTHON_THREAD_NAME_ENTRIES = 1 + WIRE_PYTHON_MAX_THREAD_NAME / sizeof(struct wire_python_entry) };

// Writes up to so many entries and returns their number: zero for a thread without a name, and where the
// kernel refuses to copy. `handle` is the thread's pthread_self.
size_t python_thread_name_write(const struct python *python, const struct target_memory *memory,
                                uintptr_t interpreter, uintptr_t handle, struct wire_python_entry *entries);

#endif
