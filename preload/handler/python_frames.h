// Walks the interrupted thread's chain of Python frames.
#ifndef TICKPROF_HANDLER_PYTHON_FRAMES_H
#define TICKPROF_HANDLER_PYTHON_FRAMES_H

#include "handler/python.h"
#include "runtimes/python/wire.h"

// `state` is a copy of the thread's PyThreadState. Returns the number of entries.
size_t python_frames_walk(const struct python *python, uintptr_t state, const ucontext_t *context,
                          struct wire_python_entry *entries, size_t room);

#endif
