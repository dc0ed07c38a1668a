#include "resolver/frames.h"

#include "resolver/generated.h"
#include "resolver/own_frames.h"
#include "resolver/runtimes.h"

#include <string.h>

#define LABEL_NO_STACK "[no stack]"

static struct snapshot snapshot_of(const struct event *event) {
    return (struct snapshot){.time_ns = event->time_ns,
                             .registers = event->sample.registers,
                             .windows = event->sample.windows,
                             .window_count = event->sample.window_count,
                             .is_timed = event->type == EVENT_SAMPLE};
}

// Each part of a chain, the kernel's and the user's, has an exact address first and then return addresses.
static uint64_t chain_address(const struct sample_event *sample, size_t index) {
    return sample->call_chain[index] - (index != 0 && index != sample->kernel_frame_count);
}

static const struct unwound_stack *
follow_chain(struct unwound_stack *stack, const struct address_space *space, const struct event *event) {
    stack->frames.count = 0;
    stack->end = UNWIND_COMPLETE;
    stack->met_unknown_code = false;
    for (size_t index = event->sample.kernel_frame_count; index < event->sample.call_chain_count; index++) {
        uint64_t address = chain_address(&event->sample, index);
        const struct mapping *mapping = address_space_find(space, address, event->time_ns);
        stack->met_unknown_code |= !mapping;
        VECTOR_PUSH(&stack->frames, {.mapping = mapping, .address = address});
    }
    return stack;
}

const struct unwound_stack *frames_find_native(struct resolver *resolver, const struct program_code *code,
                                               const struct event *sample) {
    if (!sample->sample.registers) return follow_chain(&resolver->chain, code->space, sample);
    struct snapshot snapshot = snapshot_of(sample);
    return unwinder_walk(resolver->unwinder, code->space, &snapshot);
}

static void add_kernel_frames(struct catalog *catalog, const struct sample_event *sample,
                              struct merged_stack *stack) {
    size_t count = sample->kernel_frame_count;
    VECTOR_RESERVE(&stack->frames, stack->frames.count + count);
    memmove(stack->frames.items + count, stack->frames.items,
            stack->frames.count * sizeof *stack->frames.items);
    stack->frames.count += count;

    for (size_t index = 0; index < count; index++)
        stack->frames.items[index] = (struct merged_frame){
            .location = catalog_location_in_kernel(catalog, chain_address(sample, index))};
}

const struct merged_stack *frames_merge(struct resolver *resolver, struct program_code *code,
                                        const struct event *sample, const struct unwound_stack *native,
                                        bool is_from_hook) {
    struct merged_stack *stack = &resolver->merged;
    stack->end = native->end;
    VECTOR_RESERVE(&stack->frames, native->frames.count);
    for (size_t index = 0; index < native->frames.count; index++)
        stack->frames.items[index] = (struct merged_frame){.native = &native->frames.items[index]};
    stack->frames.count = native->frames.count;

    struct snapshot snapshot = snapshot_of(sample);
    if (snapshot.registers) runtimes_merge(code, sample, &snapshot, stack);
    generated_find_root(resolver, code, stack, sample->time_ns);
    own_frames_remove(resolver, code, stack,
                      is_from_hook                  ? STACK_OF_HOOK_CALL
                      : sample->type == EVENT_CRASH ? STACK_OF_CRASH
                                                    : STACK_OF_COST);
    if (sample->sample.is_own) own_frames_add_label(resolver, stack, native->frames.items);
    if (sample->sample.kernel_frame_count) add_kernel_frames(resolver->catalog, &sample->sample, stack);
    if (!stack->frames.count)
        VECTOR_PUSH(&stack->frames, {.location = catalog_location_by_name(resolver->catalog, LABEL_NO_STACK,
                                                                          FUNCTION_LABEL)});
    return stack;
}
