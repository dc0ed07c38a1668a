#include "handler/runtime.h"

#include "handler/context_x86_64.h"
#include "handler/pool.h"

// The far end of the thread's signal stack serves as the buffer.
enum { BUFFER_SIZE = 128 * 1024 };

static runtime_sampler *_Atomic samplers[RUNTIME_COUNT];

static void set_sampler(enum runtime_id runtime, runtime_sampler *sampler) { samplers[runtime] = sampler; }

static void *claim(enum runtime_id runtime, uint32_t kind, size_t size) {
    struct wire_runtime *event =
        size <= WIRE_MAX_RUNTIME_PAYLOAD ? pool_claim(WIRE_RUNTIME, sizeof *event + size) : NULL;
    if (!event) return NULL;
    event->runtime = runtime;
    event->kind = kind;
    return event + 1;
}

static void publish(void *payload) { pool_publish(&((struct wire_runtime *)payload - 1)->record); }

static uint64_t process_id(void) { return self.ticket.process_id; }

const struct runtime_host runtime_host = {WIRE_VERSION, set_sampler, claim, publish, process_id};

// A signal stack that the program has set by inline assembly may be too small for a sampler. Ours is
// idle then, and the sampler runs on the end of the buffer.
static size_t run(runtime_sampler *sampler, const ucontext_t *context) {
    char *buffer = thread.signal_stack;
    uintptr_t height = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)buffer;
    if (height < BUFFER_SIZE + RUNTIME_STACK_ROOM) return 0;
    if (context->uc_stack.ss_sp == buffer &&
        range_holds(range_of_stack(&context->uc_stack), (uintptr_t)buffer + height))
        return sampler(context, buffer, BUFFER_SIZE);
    return context_call_on_stack(buffer + BUFFER_SIZE, sampler, context, buffer,
                                 BUFFER_SIZE - RUNTIME_STACK_ROOM);
}

struct runtime_frames runtime_capture(const ucontext_t *context) {
    for (enum runtime_id runtime = 0; thread.signal_stack && runtime < RUNTIME_COUNT; runtime++) {
        runtime_sampler *sampler = samplers[runtime];
        size_t size = sampler ? run(sampler, context) : 0;
        if (size) return (struct runtime_frames){thread.signal_stack, (uint32_t)size, runtime};
    }
    return (struct runtime_frames){0};
}
