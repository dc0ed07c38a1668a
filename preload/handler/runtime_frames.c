#include "handler/runtime_frames.h"

#include "arch/context.h"
#include "handler/own_target.h"
#include "signals/fine_clock.h"
#include "transport/record.h"

// The far end of the thread's signal stack serves as the buffer.
enum { BUFFER_SIZE = 128 * 1024 };

static host_sampler *_Atomic samplers[RUNTIME_COUNT];

void runtime_frames_set_sampler(enum runtime_id runtime, host_sampler *sampler) {
    samplers[runtime] = sampler;
    fine_clock_on_runtime();
}

void *runtime_frames_claim_payload(enum runtime_id runtime, uint32_t kind, size_t size) {
    struct wire_runtime *event =
        size <= WIRE_MAX_RUNTIME_PAYLOAD ? record_claim(WIRE_RUNTIME, sizeof *event + size) : NULL;
    if (!event) return NULL;
    event->runtime = runtime;
    event->kind = kind;
    return event + 1;
}

void runtime_frames_publish_payload(void *payload) {
    record_publish(&((struct wire_runtime *)payload - 1)->record);
}

struct sampler_call {
    host_sampler *sampler;
    struct target_thread target;
    size_t size;
};

static void call_on_buffer(void *pointer) {
    struct sampler_call *call = pointer;
    call->size = call->sampler(&call->target, thread.signal_stack, BUFFER_SIZE - HOST_SAMPLER_STACK_BYTES);
}

// A signal stack that the program has set by inline assembly may be too small for a sampler. Ours is
// idle then, and the sampler runs on the end of the buffer.
static size_t run(host_sampler *sampler, const struct sample_origin *origin) {
    char *buffer = thread.signal_stack;
    uintptr_t height = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)buffer;
    if (height < BUFFER_SIZE + HOST_SAMPLER_STACK_BYTES) return 0;
    struct sampler_call call = {sampler, own_target_thread(origin), 0};
    if (origin->signal_stack.ss_sp == buffer &&
        range_holds(range_of_stack(&origin->signal_stack), (uintptr_t)buffer + height))
        return sampler(&call.target, buffer, BUFFER_SIZE);
    context_call_on_stack(buffer + BUFFER_SIZE, call_on_buffer, &call);
    return call.size;
}

struct runtime_frames runtime_frames_capture(const struct sample_origin *origin) {
    for (enum runtime_id runtime = 0; thread.signal_stack && runtime < RUNTIME_COUNT; runtime++) {
        host_sampler *sampler = samplers[runtime];
        size_t size = sampler ? run(sampler, origin) : 0;
        if (size) return (struct runtime_frames){thread.signal_stack, (uint32_t)size, runtime};
    }
    return (struct runtime_frames){0};
}
