#include "resolver/frames.h"

#include "resolver/generated.h"
#include "resolver/runtimes.h"

#include <string.h>

#define OWN_LIBRARIES "libtickprof"
#define KERNEL_MODULE "[kernel]"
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

static bool is_in_library(const struct merged_frame *frame, const char *prefix) {
    const struct mapping *mapping = frame->native && !frame->location ? frame->native->mapping : NULL;
    return mapping && mapping->image &&
           strncmp(basename(image_path(mapping->image)), prefix, strlen(prefix)) == 0;
}

static bool is_hidden(const struct resolver *resolver, const struct merged_frame *frame) {
    VECTOR_EACH (name, &resolver->hidden_libraries)
        if (is_in_library(frame, *name)) return true;
    return false;
}

// A program's own CPU timer expires at the same kernel tick as ours. Ours is then held until tickprof's code
// opens the mask on the way to the program's handler, but its time is that of the code that both interrupted.
// With two such timers, the second relay may have interrupted the first handler before it has run.
static void drop_relays(struct merged_stack *stack) {
    size_t dropped = 0;
    for (size_t index = 0; index + 1 < stack->frames.count; index++) {
        const struct merged_frame *frame = &stack->frames.items[index];
        bool is_unrun_handler = dropped && index == dropped && frame[1].native->is_signal_frame &&
                                unwound_frame_is_at_entry(frame->native, false);
        if (index > dropped && frame->native->is_signal_frame)
            dropped = index + 1;
        else if (!is_unrun_handler && !is_in_library(frame, OWN_LIBRARIES))
            break;
    }
    if (!dropped) return;
    stack->frames.count -= dropped;
    memmove(stack->frames.items, stack->frames.items + dropped,
            stack->frames.count * sizeof *stack->frames.items);
}

// A tick that lands in a hook keeps those frames, since that is where the time went.
static void drop_hooks(const struct resolver *resolver, struct merged_stack *stack, bool is_from_hook) {
    size_t kept = 0, own = 0;
    while (own + 1 < stack->frames.count && is_in_library(&stack->frames.items[own], OWN_LIBRARIES)) own++;
    for (size_t index = is_from_hook ? own : 0; index < stack->frames.count; index++)
        if (index <= own || !is_hidden(resolver, &stack->frames.items[index]))
            stack->frames.items[kept++] = stack->frames.items[index];
    stack->frames.count = kept;
}

static void add_kernel_frames(struct catalog *catalog, const struct sample_event *sample,
                              struct merged_stack *stack) {
    size_t count = sample->kernel_frame_count;
    VECTOR_RESERVE(&stack->frames, stack->frames.count + count);
    memmove(stack->frames.items + count, stack->frames.items,
            stack->frames.count * sizeof *stack->frames.items);
    stack->frames.count += count;

    struct frame_description frame = {.function = "[kernel code]", .kind = FUNCTION_UNNAMED};
    struct catalog_location location = {catalog_module_by_name(catalog, KERNEL_MODULE), 0, &frame, 1};
    for (size_t index = 0; index < count; index++) {
        location.address = chain_address(sample, index);
        stack->frames.items[index] = (struct merged_frame){.location = catalog_location(catalog, &location)};
    }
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
    if (snapshot.is_timed && !is_from_hook) drop_relays(stack);
    if (snapshot.registers) runtimes_merge(code, sample, &snapshot, stack);
    generated_find_root(resolver, code, stack, sample->time_ns);
    if (is_from_hook || resolver->hidden_libraries.count) drop_hooks(resolver, stack, is_from_hook);
    if (sample->sample.kernel_frame_count) add_kernel_frames(resolver->catalog, &sample->sample, stack);
    if (!stack->frames.count)
        VECTOR_PUSH(&stack->frames, {.location = catalog_location_by_name(resolver->catalog, LABEL_NO_STACK,
                                                                          FUNCTION_LABEL)});
    return stack;
}
