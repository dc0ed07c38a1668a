// Java stacks: unwind data leads through native frames, and java_frames.h through those that the JVM made.
#include "base/memory.h"
#include "runtimes/java/reader/frames.h"

enum { MAX_FRAMES = 65536, MAX_NATIVE_STRETCHES = 256 };

struct java {
    struct java_catalog catalog;
    struct unwinder *unwinder;
    VECTOR(struct unwound_frame) natives; // Of the last sample, in order.
};

static void *create(const struct runtime_output *output) {
    struct java *java = memory_zeroed(1, sizeof *java);
    java->catalog.output = output;
    java->unwinder = unwinder_create();
    return java;
}

static void destroy(void *state) {
    struct java *java = state;
    java_catalog_free(&java->catalog);
    unwinder_free(java->unwinder);
    VECTOR_FREE(&java->natives);
    free(java);
}

static void on_event(void *state, uint32_t kind, const void *payload, size_t size, uint64_t time_ns) {
    (void)time_ns;
    struct java_catalog *catalog = &((struct java *)state)->catalog;
    const struct runtime_output *output = catalog->output;
    if (kind == WIRE_JAVA_NO_LIBRARY)
        output->note(
            output, "java_no_library",
            "Java names are missing, because libtickprof-java.so could not be loaded. Build or install "
            "tickprof again.");
    else if (kind == WIRE_JAVA_UNKNOWN_VM)
        output->note(
            output, "java_unknown_vm",
            "Java names are missing, because tickprof does not know this JVM. It knows HotSpot 17, 21 "
            "and 25.");
    else if (kind == WIRE_JAVA_UNREADABLE)
        output->note(output, "java_unreadable",
                     "Java names are missing, because a JVM was not allowed to read its own memory with "
                     "process_vm_readv. Allow that call in the seccomp profile.");
    else if (!(kind == WIRE_JAVA_SITE && java_catalog_add_site(catalog, payload, size)) &&
             !(kind == WIRE_JAVA_METHOD && java_catalog_add_method(catalog, payload, size)))
        output->note(
            output, "java_refused",
            "Some Java names are missing, because their descriptions were damaged or took over 256 MB.");
}

// Adds native frames up to the first of the JVM's. False where there is none.
static bool add_natives(struct java *java, struct java_walk *walk, const struct unwound_stack *native,
                        bool is_interrupted, struct woven_stack *stack, struct java_frame *frame) {
    VECTOR_EACH (each, &native->frames) {
        if (java_frame_of_native(walk, each, is_interrupted, frame)) return true;
        VECTOR_PUSH(&java->natives, *each);
        VECTOR_PUSH(&stack->frames, (struct woven_frame){0});
        is_interrupted = each->is_signal_frame;
    }
    stack->end = native->end;
    return false;
}

// Adds the JVM's frames, and leaves in `frame` the native one that called them. False where the stack ends.
static bool add_generated(struct java_walk *walk, struct java_frame *frame, struct woven_stack *stack) {
    while (frame->site) {
        uint32_t location_id = java_frame_location(walk, frame);
        if (location_id) VECTOR_PUSH(&stack->frames, (struct woven_frame){.location_id = location_id});
        struct java_frame callee = *frame;
        walk->machine.missed = false;
        bool is_deep = stack->frames.count >= MAX_FRAMES;
        if (location_id && !is_deep && java_frame_caller(walk, &callee, frame)) continue;
        bool is_cut = walk->machine.missed && !callee.is_interrupted;
        stack->end = is_deep ? UNWIND_TOO_DEEP : is_cut ? UNWIND_STACK_CUT : UNWIND_NO_RULE;
        return false;
    }
    return true;
}

static const struct unwound_stack *unwind_from(struct java *java, const struct runtime_sample *sample,
                                               const struct java_frame *frame) {
    const uint64_t registers[UNWIND_REGISTER_COUNT] = {[REGISTER_PC] = frame->address,
                                                       [REGISTER_RSP] = frame->stack_pointer,
                                                       [REGISTER_RBP] = frame->frame_pointer};
    struct snapshot snapshot = *sample->snapshot;
    snapshot.registers = registers;
    snapshot.is_timed = false;
    return unwinder_walk(java->unwinder, sample->space, &snapshot);
}

// Drops the frames from the JVM's first on, which were guesses. False where it has none.
static bool keep_top_natives(struct java_walk *walk, struct woven_stack *stack, struct java_frame *frame) {
    bool is_interrupted = true;
    VECTOR_EACH (each, &stack->frames) {
        if (!each->native) continue;
        if (java_frame_of_native(walk, each->native, is_interrupted, frame)) {
            stack->frames.count = (size_t)(each - stack->frames.items);
            return true;
        }
        is_interrupted = each->native->is_signal_frame;
    }
    return false;
}

static void weave(void *state, const struct runtime_sample *sample, struct woven_stack *stack) {
    struct java *java = state;
    struct java_walk walk = {&java->catalog, sample->space, {.snapshot = sample->snapshot}};
    struct java_frame frame;
    if (!keep_top_natives(&walk, stack, &frame)) return;

    size_t kept = stack->frames.count;
    java->natives.count = 0;
    for (int stretch = 1; add_generated(&walk, &frame, stack); stretch++) {
        stack->end = UNWIND_TOO_DEEP;
        if (stretch == MAX_NATIVE_STRETCHES ||
            !add_natives(java, &walk, unwind_from(java, sample, &frame), false, stack, &frame))
            break;
    }
    const struct unwound_frame *native = java->natives.items; // They no longer move.
    for (size_t index = kept; index < stack->frames.count; index++)
        if (!stack->frames.items[index].location_id) stack->frames.items[index].native = native++;
    if (!stack->frames.count) stack->frames.count = 1; // The writer has failed; the leaf is still there.
}

const struct runtime_reader java_reader = {
    .module = "[java]", .create = create, .free = destroy, .on_event = on_event, .weave = weave};
