#include "resolver/own_frames.h"

#include "resolver/own_code.h"

#include <string.h>

#define SIGNAL_FRAME "[signal frame]" // Where the handler returns to our code rather than to libc's.

// The stack is written anew, from the leaf on.
struct rewrite {
    struct resolver *resolver;
    struct program_code *code;
    enum stack_purpose purpose;
    struct merged_stack *kept;
    size_t first_callee; // Of the frames kept, the first since the last signal frame.
};

// Frames of ours that follow each other.
struct own_run {
    const struct unwound_frame *inner, *outer;
    bool was_running; // The thread was in `inner`, at the sample or when a signal came.
};

static enum own_role role_of(struct resolver *resolver, const struct unwound_frame *frame) {
    return frame ? own_code_role(resolver, frame->mapping, frame->address) : OWN_NONE;
}

static bool is_signal_frame(const struct merged_frame *frame) {
    return frame->native && frame->native->is_signal_frame;
}

static location_handle label_of(struct resolver *resolver) {
    return catalog_location_by_name(resolver->catalog, LABEL_OWN, FUNCTION_LABEL);
}

static void keep(struct rewrite *rewrite, location_handle location, const struct unwound_frame *native) {
    VECTOR_PUSH(&rewrite->kept->frames, {location, native});
}

// Empty unless the last frame that was kept is a callee in libc.
static const char *name_of_callee(const struct rewrite *rewrite) {
    size_t count = rewrite->kept->frames.count;
    const struct unwound_frame *callee =
        count > rewrite->first_callee ? rewrite->kept->frames.items[count - 1].native : NULL;
    if (!callee || !callee->mapping || callee->mapping->image != rewrite->code->libc) return "";
    const char *name = catalog_function_name(rewrite->resolver->catalog, rewrite->code->libc,
                                             callee->address - callee->mapping->bias);
    return name ? name : "";
}

// Adds the function that the program called, unless the hook has called that very one.
static void keep_original(struct rewrite *rewrite, const struct own_run *run) {
    struct resolver *resolver = rewrite->resolver;
    if (role_of(resolver, run->outer) != OWN_HOOK) return;
    uint64_t address = own_code_find_original(resolver, rewrite->code, run->outer);
    const char *name =
        address ? catalog_function_name(resolver->catalog, rewrite->code->libc, address) : NULL;
    if (!name) return;
    const char *callee = name_of_callee(rewrite);
    if (strcmp(callee, name) == 0) return;
    // A lock's hook tries the lock in place of libc's fast path.
    if (strstr(callee, "_try")) rewrite->kept->frames.count--;
    keep(rewrite, catalog_location_in_image(resolver->catalog, rewrite->code->libc, address), run->outer);
}

// A guess may have led to a stale address of ours, which must not claim the frames above it.
static bool was_at_work(struct resolver *resolver, const struct own_run *run) {
    enum own_role role = role_of(resolver, run->inner);
    return run->was_running ? role != OWN_CALL
                            : role == OWN_WORK && !run->inner->is_guessed && !run->inner->is_signal_frame;
}

static void replace(struct rewrite *rewrite, const struct own_run *run) {
    bool is_leaf = !rewrite->kept->frames.count, is_under_handler = rewrite->first_callee > 0;
    bool has_worked = was_at_work(rewrite->resolver, run);
    if (rewrite->purpose == STACK_OF_HOOK_CALL && (is_leaf || has_worked)) return;
    if (has_worked && rewrite->purpose == STACK_OF_CRASH) {
        keep(rewrite, label_of(rewrite->resolver), run->inner);
        keep_original(rewrite, run);
    } else if (has_worked) {
        rewrite->kept->frames.count = rewrite->first_callee;
        if (!is_under_handler) keep(rewrite, label_of(rewrite->resolver), run->inner);
    } else if (!run->outer->is_signal_frame) {
        keep_original(rewrite, run);
    } else if (!is_leaf) {
        keep(rewrite, catalog_location_by_name(rewrite->resolver->catalog, SIGNAL_FRAME, FUNCTION_NAMED),
             run->outer);
    }
}

static bool has_own_frame(struct resolver *resolver, const struct merged_stack *stack) {
    VECTOR_EACH (frame, &stack->frames)
        if (role_of(resolver, frame->native)) return true;
    return false;
}

void own_frames_remove(struct resolver *resolver, struct program_code *code, struct merged_stack *stack,
                       enum stack_purpose purpose) {
    if (!has_own_frame(resolver, stack)) return;
    struct merged_stack given = *stack;
    stack->frames = resolver->spare.frames;
    stack->frames.count = 0;
    resolver->spare = given;

    struct rewrite rewrite = {resolver, code, purpose, stack, 0};
    const struct merged_frame *frame = given.frames.items, *end = frame + given.frames.count;
    for (bool is_interrupted = true; frame < end;) {
        if (!role_of(resolver, frame->native)) {
            is_interrupted = is_signal_frame(frame);
            VECTOR_PUSH(&stack->frames, *frame++);
        } else {
            struct own_run run = {.inner = frame->native, .was_running = is_interrupted};
            do run.outer = frame++->native;
            while (frame < end && !run.outer->is_signal_frame && role_of(resolver, frame->native));
            // The relay's time needs no signal frame between it and the code that it interrupted.
            bool is_relay = !stack->frames.count && frame + 1 < end && is_signal_frame(frame);
            replace(&rewrite, &run);
            frame += is_relay;
            is_interrupted = is_relay || run.outer->is_signal_frame;
        }
        if (is_interrupted) rewrite.first_callee = stack->frames.count;
    }
}

void own_frames_add_label(struct resolver *resolver, struct merged_stack *stack,
                          const struct unwound_frame *leaf) {
    struct merged_frame label = {label_of(resolver), leaf};
    if (stack->frames.count && stack->frames.items[0].location == label.location) return;
    VECTOR_RESERVE(&stack->frames, stack->frames.count + 1);
    memmove(stack->frames.items + 1, stack->frames.items, stack->frames.count++ * sizeof label);
    stack->frames.items[0] = label;
}
