// Walks a thread's chain of Python frames, through target.h alone.
//
// The signal can arrive while a frame is half built, when its links hold stale or arbitrary values. So no
// pointer is followed until its target is known to be there and to stay: it lies on this thread's own stack
// or in its frame chunks, or the kernel has confirmed a live object (objects.h).
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_FRAMES_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_FRAMES_H

#include "runtimes/python/guest/interpreter.h"
#include "runtimes/python/wire.h"

// `state` is the address of the thread's PyThreadState. Returns the number of entries.
size_t python_frames_walk(const struct python *python, const struct target_thread *thread, uintptr_t state,
                          struct wire_python_entry *entries, size_t room);

// As a host_place_finder, for the calling thread's state: its innermost frame's instruction. Up to 3.10 it is
// that frame's address, since a function keeps its frame for the next call.
uintptr_t python_frames_place(const struct python *python, uintptr_t state);

#endif
