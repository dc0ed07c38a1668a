// What the preload offers to the code that supports a language runtime, be that a file of the preload or a
// library of its own. All of it is async-signal-safe and keeps errno.
#ifndef TICKPROF_RUNTIME_HOST_H
#define TICKPROF_RUNTIME_HOST_H

#include "wire/records.h"

#include <ucontext.h>

// Describes the interrupted thread's frames in `buffer`, which is aligned, and returns the size: zero for
// none. Runs in the signal handler, with every signal blocked and at least `RUNTIME_STACK_ROOM` bytes of
// stack.
typedef size_t runtime_sampler(const ucontext_t *context, void *buffer, size_t room);

enum { RUNTIME_STACK_ROOM = 16 * 1024 };

struct runtime_host {
    uint32_t version; // WIRE_VERSION

    // NULL turns it off.
    void (*set_sampler)(enum runtime_id runtime, runtime_sampler *sampler);

    // Room for the payload of a WIRE_RUNTIME event, or NULL. Publish what you claim.
    void *(*claim)(enum runtime_id runtime, uint32_t kind, size_t size);
    void (*publish)(void *payload);

    // Changes in the child of a fork, of whose runtime the runner knows nothing yet.
    uint64_t (*process_id)(void);
};

#endif
