// Sends each code object to the runner once, and gives samples a short way to refer to it.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_CODE_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_CODE_H

#include "runtimes/python/guest/objects.h"
#include "runtimes/python/wire.h"

enum python_code_verdict {
    PYTHON_CODE_SHOWN,
    PYTHON_CODE_HIDDEN, // The interpreter's own, which tracebacks leave out too.
    PYTHON_CODE_DEAD,   // No live code object is there.
};

// Sets the entry's key and slot. If the event finds no room, the next sample tries again.
enum python_code_verdict python_code_refer(struct python_objects *objects, uintptr_t code,
                                           struct wire_python_entry *entry);

// While no sampler runs.
void python_code_forget_sent(void);

#endif
