// A chunk is like a piece of stack, except that an interpreted frame has distances in words for pointers.
#include "runtimes/java/reader/frozen.h"

enum { WORD = 8, FRAME_LOCALS = -56 };

static uint64_t follow(const struct java_walk *walk, uint64_t base, int64_t slot) {
    uint64_t distance = 0;
    machine_peek(&walk->machine, base + (uint64_t)slot, &distance);
    return base + distance * WORD;
}

// The chunk is at address zero. Tells the outermost frame; false where the frames do not reach `end`.
static bool add_chunk(struct java_walk *walk, uint64_t end, struct merged_stack *stack,
                      struct java_frame *frame) {
    // Arguments may lie between `link`, which is below a frame's return address, and the frame.
    uint64_t link = 0, stack_pointer = JAVA_FROZEN_LINK_WORDS * WORD, pc;
    while (machine_peek(&walk->machine, link + JAVA_FRAME_RETURN, &pc)) {
        *frame = java_frame_returned_to(walk, pc, stack_pointer, follow(walk, link, 0));
        if (!frame->site) return false;
        bool is_interpreted = frame->site->about.code == WIRE_JAVA_INTERPRETER;
        uint64_t size = frame->site->about.frame_size;
        uint64_t base = is_interpreted ? frame->frame_pointer : stack_pointer + size - 2 * WORD;
        if (is_interpreted) frame->stack_pointer = link;
        if (base <= link || base >= end || !java_frame_method(walk, frame)) return false;
        VECTOR_PUSH(&stack->frames, (struct merged_frame){.location = java_frame_location(walk, frame)});

        if (is_interpreted ? follow(walk, base, FRAME_LOCALS) + WORD >= end : base + 4 * WORD >= end)
            return true;
        stack_pointer = is_interpreted ? follow(walk, base, JAVA_FRAME_SENDER_SP) : base + 2 * WORD;
        link = base;
    }
    return false;
}

enum unwind_end java_add_frozen(const struct java_walk *walk, const uint64_t *words, size_t count,
                                struct merged_stack *stack) {
    static const uint64_t no_registers[ARCH_REGISTER_COUNT];
    bool is_at_start = false;
    while (count) {
        uint64_t length = *words++, copied = length < --count ? length : count;
        struct stack_window window = {0, copied * WORD, (const uint8_t *)words};
        struct snapshot snapshot = {.registers = no_registers, .windows = &window, .window_count = 1};
        struct java_walk chunk = {.registry = walk->registry, .machine.snapshot = &snapshot};
        struct java_frame outermost;
        if (!add_chunk(&chunk, length * WORD, stack, &outermost))
            return copied < length ? UNWIND_STACK_CUT : UNWIND_NO_RULE;
        is_at_start = java_method_is(java_frame_method(&chunk, &outermost), JAVA_CONTINUATION ".enter");
        words += copied, count -= copied;
    }
    return is_at_start ? UNWIND_COMPLETE : UNWIND_STACK_CUT;
}
