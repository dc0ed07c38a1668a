// Java stacks: unwind data leads through native frames, and frames.h through those that the JVM made.
#include "base/memory.h"
#include "runtimes/java/reader/frozen.h"
#include "runtimes/java/reader/thread_names.h"

enum { MAX_FRAMES = 65536, MAX_NATIVE_STRETCHES = 256 };

struct java {
    struct java_registry registry;
    struct unwinder *unwinder;
    VECTOR(struct unwound_frame) natives; // Of the last sample, in order.
};

static void *create(const struct runtime_output *output) {
    struct java *java = memory_zeroed(1, sizeof *java);
    java->registry.output = output;
    java->unwinder = unwinder_create();
    return java;
}

static void destroy(void *state) {
    struct java *java = state;
    java_registry_free(&java->registry);
    unwinder_free(java->unwinder);
    VECTOR_FREE(&java->natives);
    free(java);
}

static void on_event(void *state, uint32_t kind, const void *payload, size_t size, uint64_t time_ns) {
    (void)time_ns;
    struct java_registry *registry = &((struct java *)state)->registry;
    const struct runtime_output *output = registry->output;
    if (kind == WIRE_JAVA_NO_LIBRARY)
        output->note(
            output, "java_no_library",
            "Java names are missing, because libtickprof-java.so could not be loaded. Build or install "
            "tickprof again.");
    else if (kind == WIRE_JAVA_UNKNOWN_VM)
        output->note(output, "java_unknown_vm",
                     "Java names are missing, because tickprof does not know this JVM. It knows HotSpot 8, "
                     "11, 17, 21 and 25.");
    else if (kind == WIRE_JAVA_UNREADABLE)
        output->note(output, "java_unreadable",
                     "Java names are missing, because a JVM was not allowed to read its own memory with "
                     "process_vm_readv. Allow that call in the seccomp profile.");
    else if (!(kind == WIRE_JAVA_SITE && java_registry_add_site(registry, payload, size)) &&
             !(kind == WIRE_JAVA_METHOD && java_registry_add_method(registry, payload, size)) &&
             !(kind == WIRE_JAVA_THREAD && java_name_thread(output, payload, size)))
        output->note(
            output, "java_refused",
            "Some Java names are missing, because their descriptions were damaged or took over 256 MB.");
}

// Adds native frames up to the first of the JVM's. False where there is none.
static bool add_natives(struct java *java, struct java_walk *walk, const struct unwound_stack *native,
                        bool is_interrupted, struct merged_stack *stack, struct java_frame *frame) {
    VECTOR_EACH (each, &native->frames) {
        if (java_frame_of_native(walk, each, is_interrupted, frame)) return true;
        VECTOR_PUSH(&java->natives, *each);
        VECTOR_PUSH(&stack->frames, (struct merged_frame){0});
        is_interrupted = each->is_signal_frame;
    }
    stack->end = native->end;
    return false;
}

// While a virtual thread yields, there comes a moment from which its frames on the stack are in the chunks
// too. That leaves out at most the innermost, which does the freezing.
static void drop_copies(struct merged_stack *stack, size_t first_thawed, size_t first_frozen) {
    struct merged_frame *frames = stack->frames.items;
    for (size_t first = first_thawed; first <= first_thawed + 1 && first < first_frozen; first++) {
        size_t count = first_frozen - first;
        size_t same = 0;
        while (same < count && first_frozen + same < stack->frames.count &&
               frames[first + same].location == frames[first_frozen + same].location)
            same++;
        if (same < count) continue;
        memmove(frames + first, frames + first_frozen, (stack->frames.count - first_frozen) * sizeof *frames);
        stack->frames.count -= count;
        return;
    }
}

// From the return barrier, or a stub that thaws, to the carrier's frames. False where the stack ends.
static bool leave_virtual_thread(struct java_walk *walk, const struct runtime_sample *sample,
                                 size_t first_thawed, struct java_frame *frame, struct merged_stack *stack) {
    const struct wire_java_frozen *frozen = sample->bytes;
    struct java_frame carrier;
    stack->end = UNWIND_NO_RULE;
    if (!java_frame_carrier(walk, frame, &carrier)) return false;
    if (frame->site->about.code == WIRE_JAVA_BARRIER) {
        size_t first_frozen = stack->frames.count, count = (sample->size - sizeof *frozen) / sizeof(uint64_t);
        stack->end = java_add_frozen(walk, (const uint64_t *)(frozen + 1), count, stack);
        if (frozen->is_freezing || walk->is_yielding) drop_copies(stack, first_thawed, first_frozen);
        if (stack->end != UNWIND_COMPLETE) return false;
    }
    VECTOR_PUSH(&stack->frames,
                (struct merged_frame){.location = java_registry_continuation_location(walk->registry)});
    *frame = carrier;
    return true;
}

// Adds the JVM's frames, and leaves in `frame` the native one that called them. False where the stack ends.
static bool add_generated(struct java_walk *walk, const struct runtime_sample *sample,
                          struct java_frame *frame, struct merged_stack *stack) {
    size_t first = stack->frames.count;
    walk->is_yielding =
        walk->entry && java_method_is(java_frame_method(walk, frame), JAVA_CONTINUATION ".doYield");
    while (frame->site) {
        enum wire_java_code code = frame->site->about.code;
        if (code != WIRE_JAVA_BARRIER || !stack->frames.count)
            VECTOR_PUSH(&stack->frames, (struct merged_frame){.location = java_frame_location(walk, frame)});
        if (code == WIRE_JAVA_BARRIER || code == WIRE_JAVA_THAWING) {
            if (!leave_virtual_thread(walk, sample, first, frame, stack)) return false;
            continue;
        }
        struct java_frame callee = *frame;
        walk->machine.missed = false;
        bool is_deep = stack->frames.count >= MAX_FRAMES;
        if (!is_deep && !callee.site->lacks_methods && java_frame_caller(walk, &callee, frame)) continue;
        bool is_cut = walk->machine.missed && !callee.is_interrupted;
        stack->end = is_deep ? UNWIND_TOO_DEEP : is_cut ? UNWIND_STACK_CUT : UNWIND_NO_RULE;
        return false;
    }
    return true;
}

static const struct unwound_stack *unwind_from(struct java *java, const struct runtime_sample *sample,
                                               const struct java_frame *frame) {
    const uint64_t registers[ARCH_REGISTER_COUNT] = {[ARCH_REGISTER_PC] = frame->address,
                                                     [ARCH_REGISTER_SP] = frame->stack_pointer,
                                                     [ARCH_REGISTER_FP] = frame->frame_pointer};
    struct snapshot snapshot = *sample->snapshot;
    snapshot.registers = registers;
    snapshot.is_timed = false;
    return unwinder_walk(java->unwinder, sample->space, &snapshot);
}

// Drops the frames from the JVM's first on, which were guesses. False where it has none.
static bool keep_top_natives(struct java_walk *walk, struct merged_stack *stack, struct java_frame *frame) {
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

static void merge(void *state, const struct runtime_sample *sample, struct merged_stack *stack) {
    struct java *java = state;
    struct java_walk walk = {
        .registry = &java->registry, .space = sample->space, .machine.snapshot = sample->snapshot};
    if (sample->size >= sizeof(struct wire_java_frozen))
        walk.entry = ((const struct wire_java_frozen *)sample->bytes)->entry;
    struct java_frame frame;
    if (!keep_top_natives(&walk, stack, &frame)) return;

    size_t kept = stack->frames.count;
    java->natives.count = 0;
    for (int stretch = 1; add_generated(&walk, sample, &frame, stack); stretch++) {
        stack->end = UNWIND_TOO_DEEP;
        if (stretch == MAX_NATIVE_STRETCHES ||
            !add_natives(java, &walk, unwind_from(java, sample, &frame), false, stack, &frame))
            break;
    }
    if (stack->end == UNWIND_COMPLETE && walk.is_guessed) stack->end = UNWIND_GUESSED;
    const struct unwound_frame *native = java->natives.items; // They no longer move.
    for (size_t index = kept; index < stack->frames.count; index++)
        if (!stack->frames.items[index].location) stack->frames.items[index].native = native++;
}

const struct runtime_reader java_reader = {
    .module = "[java]", .create = create, .free = destroy, .on_event = on_event, .merge = merge};
