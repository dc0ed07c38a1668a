#include "runtimes/node/reader/frames.h"

#include "code/unwind/machine.h"

uint64_t node_stack_word(const struct snapshot *snapshot, uint64_t address) {
    struct machine machine = {.snapshot = snapshot};
    uint64_t word;
    return machine_peek(&machine, address, &word) ? word : 0;
}

static const struct generated_code *code_at(const struct node_code *code, const struct snapshot *snapshot,
                                            uint64_t address) {
    return code_map_find(&code->machine_code, address, snapshot->time_ns);
}

// Below the frame pointer a function keeps its context, and any other frame a small number for its type.
bool node_is_function_frame(const struct snapshot *snapshot, uint64_t frame_pointer) {
    return node_stack_word(snapshot, frame_pointer - NODE_WORD) & NODE_POINTER_TAG;
}

static enum wire_node_leaf reported_leaf(const struct runtime_sample *sample) {
    uint64_t leaf = sample->size == sizeof leaf ? *(const uint64_t *)sample->bytes : WIRE_NODE_LEAF_OTHER;
    return leaf <= WIRE_NODE_LEAF_JUMPS ? (enum wire_node_leaf)leaf : WIRE_NODE_LEAF_OTHER;
}

// Where the return address is of a leaf that has no frame: most builtins, and any code as it begins and ends.
// Zero for one that has. What the stack holds is no guide to that, since the unused slots of a frame keep
// the return addresses of earlier calls.
static uint64_t frameless_return_slot(const struct runtime_sample *sample,
                                      const struct generated_code *leaf) {
    const uint64_t *registers = sample->snapshot->registers;
    uint64_t top = registers[ARCH_REGISTER_SP], offset = registers[ARCH_REGISTER_PC] - leaf->start,
             prologue = leaf->flags & NODE_CODE_PROLOGUE;
    if (reported_leaf(sample) == WIRE_NODE_LEAF_HAS_PUSHED) return top + NODE_WORD;
    if (reported_leaf(sample) == WIRE_NODE_LEAF_FRAMELESS || !offset) return top;
    if (prologue != WIRE_NODE_NO_PROLOGUE && offset == prologue + 1) return top + NODE_WORD;
    if (!(leaf->flags & NODE_CODE_IS_BUILTIN))
        return prologue != WIRE_NODE_NO_PROLOGUE && offset <= prologue ? top : 0;
    return prologue && node_is_function_frame(sample->snapshot, registers[ARCH_REGISTER_FP]) ? top : 0;
}

static uint64_t frame_pointer_of(const struct merged_stack *stack, size_t index) {
    const struct unwound_frame *caller =
        index + 1 < stack->frames.count ? stack->frames.items[index + 1].native : NULL;
    return caller ? caller->stack_pointer - NODE_WORD - NODE_WORD : 0;
}

// The unwinder tries the top of the stack for the leaf's caller, and may have taken a stale address for it.
static bool has_false_caller(const struct node_code *code, const struct runtime_sample *sample,
                             const struct merged_stack *stack) {
    const struct snapshot *snapshot = sample->snapshot;
    const struct unwound_frame *native = stack->frames.items[0].native;
    uint64_t frame_pointer = snapshot->registers[ARCH_REGISTER_FP], found = frame_pointer_of(stack, 0);
    if (!native || native->address != snapshot->registers[ARCH_REGISTER_PC]) return false;
    if (!found || found >= frame_pointer || !node_stack_word(snapshot, frame_pointer + NODE_WORD))
        return false;
    const struct generated_code *leaf = code_at(code, snapshot, native->address);
    if (!leaf) return false;
    bool is_called_by_v8 = code_at(code, snapshot, stack->frames.items[1].native->address);
    if (leaf->flags & NODE_CODE_IS_BUILTIN) return !is_called_by_v8 && !(leaf->flags & NODE_CODE_IS_ENTRY);
    return frameless_return_slot(sample, leaf) != found + NODE_WORD;
}

static void unwind_from_frame_pointer(struct node_frames *frames, const struct runtime_sample *sample,
                                      struct merged_stack *stack) {
    uint64_t registers[ARCH_REGISTER_COUNT];
    memcpy(registers, sample->snapshot->registers, sizeof registers);
    registers[ARCH_REGISTER_SP] = registers[ARCH_REGISTER_FP];
    struct snapshot snapshot = *sample->snapshot;
    snapshot.registers = registers;
    if (!frames->unwinder) frames->unwinder = unwinder_create();
    const struct unwound_stack *unwound = unwinder_walk(frames->unwinder, sample->space, &snapshot);
    stack->end = unwound->end;
    stack->frames.count = 0;
    VECTOR_EACH (frame, &unwound->frames) VECTOR_PUSH(&stack->frames, {.native = frame});
}

// WebAssembly's calls pass through tables of jumps, which V8 does not report. Their time is the caller's.
static bool is_in_jump_table(const struct runtime_sample *sample, const struct unwound_frame *leaf) {
    return reported_leaf(sample) == WIRE_NODE_LEAF_JUMPS && !(leaf->mapping && leaf->mapping->image);
}

// Frame pointers skip the caller of a leaf that has no frame.
static void add_skipped_caller(struct node_frames *frames, const struct node_code *code,
                               const struct runtime_sample *sample) {
    const struct snapshot *snapshot = sample->snapshot;
    struct node_frame *leaf = &frames->found.items[0];
    uint64_t frame_pointer = snapshot->registers[ARCH_REGISTER_FP], slot = 0;
    if (leaf->frame_pointer != frame_pointer) return;
    if (leaf->code)
        slot = frameless_return_slot(sample, leaf->code);
    else if (leaf->given.native && is_in_jump_table(sample, leaf->given.native))
        slot = snapshot->registers[ARCH_REGISTER_SP];
    uint64_t address = slot ? node_stack_word(snapshot, slot) - 1 : 0;
    const struct generated_code *caller = slot ? code_at(code, snapshot, address) : NULL;
    if (!caller) return;
    leaf->frame_pointer = 0;
    if (!leaf->code) frames->found.count = 0;
    VECTOR_PUSH(&frames->found, {.code = caller, .address = address, .frame_pointer = frame_pointer});
}

// Where the leaf has yet to make its caller's frame, frame pointers skip one more.
static void add_second_skipped_caller(struct node_frames *frames, const struct node_code *code,
                                      const struct snapshot *snapshot) {
    const struct node_frame *leaf = &frames->found.items[0];
    struct node_frame *frameless = &frames->found.items[1];
    uint64_t frame_pointer = snapshot->registers[ARCH_REGISTER_FP];
    if (!leaf->code || !(leaf->code->flags & NODE_CODE_MAKES_FRAME) ||
        leaf->address - leaf->code->start >= (leaf->code->flags & NODE_CODE_PROLOGUE) ||
        frameless->frame_pointer != frame_pointer)
        return;
    uint64_t address = node_stack_word(snapshot, snapshot->registers[ARCH_REGISTER_SP] + NODE_WORD) - 1;
    const struct generated_code *caller = code_at(code, snapshot, address);
    if (!caller) return;
    frameless->frame_pointer = 0;
    VECTOR_PUSH(&frames->found, {.code = caller, .address = address, .frame_pointer = frame_pointer});
}

void node_frames_find(struct node_frames *frames, const struct node_code *code,
                      const struct runtime_sample *sample, struct merged_stack *stack) {
    if (sample->space && has_false_caller(code, sample, stack))
        unwind_from_frame_pointer(frames, sample, stack);
    frames->found.count = 0;
    for (size_t index = 0; index < stack->frames.count; index++) {
        struct node_frame frame = {.frame_pointer = frame_pointer_of(stack, index),
                                   .given = stack->frames.items[index]};
        if (frame.given.native && !frame.given.location) {
            frame.address = frame.given.native->address;
            frame.code = code_at(code, sample->snapshot, frame.address);
        }
        VECTOR_PUSH(&frames->found, frame);
        if (index == 0) add_skipped_caller(frames, code, sample);
        if (frames->found.count == 2) add_second_skipped_caller(frames, code, sample->snapshot);
    }
}

void node_frames_free(struct node_frames *frames) {
    VECTOR_FREE(&frames->found);
    unwinder_free(frames->unwinder);
}
