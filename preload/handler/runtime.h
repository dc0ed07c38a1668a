// The preload's side of runtime_host.h.
#ifndef TICKPROF_HANDLER_RUNTIME_H
#define TICKPROF_HANDLER_RUNTIME_H

#include "handler/state.h"
#include "runtime_host.h"

extern const struct runtime_host runtime_host;

struct runtime_frames {
    const void *bytes;
    uint32_t size; // Zero where no runtime has frames on this thread.
    enum runtime_id runtime;
};

// For the signal handler. The bytes last until the thread's next sample.
struct runtime_frames runtime_capture(const ucontext_t *context);

#endif
