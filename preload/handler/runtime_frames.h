// Runs the runtimes' samplers, and carries their events.
#ifndef TICKPROF_HANDLER_RUNTIME_FRAMES_H
#define TICKPROF_HANDLER_RUNTIME_FRAMES_H

#include "handler/origin.h"
#include "host.h"

struct runtime_frames {
    const void *bytes;
    uint32_t size; // Zero where no runtime has frames on this thread.
    enum runtime_id runtime;
};

// With every signal blocked. The bytes last until the thread's next sample.
struct runtime_frames runtime_frames_capture(const struct sample_origin *origin);

// As in host.h.
void runtime_frames_set_sampler(enum runtime_id runtime, host_sampler *sampler);
void *runtime_frames_claim_payload(enum runtime_id runtime, uint32_t kind, size_t size);
void runtime_frames_publish_payload(void *payload);

#endif
