// Names the frames of V8's code, which the unwinder has followed by their frame pointers.
#include "code/catalog/reader.h"

#include "base/memory.h"
#include "code/jit/names.h"
#include "code/unwind/machine.h"
#include "runtimes/node/reader/code.h"
#include "runtimes/node/wire.h"

enum { WORD = 8, HEAP_POINTER_TAG = 1 };

struct node {
    const struct runtime_output *output;
    struct wire_node_layout layout;
    struct node_code code;
    struct map locations; // By V8's name.
    bool has_noted_loss;
    struct merged_stack merged;
};

static void *create(const struct runtime_output *output) {
    struct node *node = memory_zeroed(1, sizeof *node);
    node->output = output;
    return node;
}

static void release(void *state) {
    struct node *node = state;
    node_code_free(&node->code);
    map_free(&node->locations);
    VECTOR_FREE(&node->merged.frames);
    free(node);
}

static void note_loss(struct node *node) {
    if (node->has_noted_loss) return;
    node->has_noted_loss = true;
    node->output->note(node->output, "javascript_names_lost",
                       "Some JavaScript names are missing or out of date, because V8 reported more code than "
                       "tickprof could take.");
}

static void on_event(void *state, uint32_t kind, const void *payload, size_t size, uint64_t time_ns) {
    struct node *node = state;
    if (kind == WIRE_NODE_UNSUPPORTED)
        node->output->note(
            node->output, "javascript_unsupported",
            "JavaScript names are missing from a program whose V8 is not that of Node.js 18 to "
            "26. Give it V8's option --perf-basic-prof.");
    else if (kind == WIRE_NODE_NOT_PRELOADED)
        node->output->note(node->output, "javascript_not_preloaded",
                           "V8 gives no JavaScript names to the ptrace sampler, which attaching uses too. "
                           "Start the program under plain `tickprof record`, or give node the option "
                           "--perf-basic-prof.");
    else if (kind == WIRE_NODE_LAYOUT && size == sizeof node->layout)
        memcpy(&node->layout, payload, size);
    else if (kind != WIRE_NODE_CODE || !node_code_add(&node->code, payload, size, time_ns))
        note_loss(node);
}

static location_handle location_of(struct node *node, const struct generated_code *code) {
    struct map_key key = map_key_of_string(0, code->name);
    location_handle location = (location_handle)map_get(&node->locations, key);
    if (location) return location;
    struct jit_name name = jit_name_split(code->name);
    struct frame_description frame = jit_name_frame(&name);
    location = catalog_location(node->output->catalog,
                                &(struct catalog_location){node->output->module, 0, &frame, 1});
    map_put(&node->locations, key, location);
    jit_name_free(&name);
    return location;
}

static uint64_t stack_word(const struct snapshot *snapshot, uint64_t address) {
    struct machine machine = {.snapshot = snapshot};
    uint64_t word;
    return machine_peek(&machine, address, &word) ? word : 0;
}

static const struct generated_code *code_at(const struct node *node, const struct snapshot *snapshot,
                                            uint64_t address) {
    return code_map_find(&node->code.machine_code, address, snapshot->time_ns);
}

// Below the frame pointer a function keeps its context, and any other frame a small number for its type.
static bool is_function_frame(const struct snapshot *snapshot, uint64_t frame_pointer) {
    return stack_word(snapshot, frame_pointer - WORD) & HEAP_POINTER_TAG;
}

static const struct generated_code *
bytecode_in_frame(const struct node *node, const struct snapshot *snapshot, uint64_t frame_pointer) {
    uint64_t slot = frame_pointer + (uint64_t)node->layout.bytecode_slot;
    // Until the interpreter has pushed it, the slot holds the bytecode of an earlier call.
    if (slot < snapshot->registers[ARCH_REGISTER_SP]) return NULL;
    uint64_t array = stack_word(snapshot, slot);
    uint64_t start = array - HEAP_POINTER_TAG + (uint64_t)node->layout.bytecode_header;
    const struct generated_code *code = code_map_find(&node->code.bytecode, start, snapshot->time_ns);
    return code && code->start == start && is_function_frame(snapshot, frame_pointer) ? code : NULL;
}

static void add_frame(struct node *node, const struct snapshot *snapshot, const struct generated_code *code,
                      uint64_t frame_pointer) {
    if (code->flags & NODE_CODE_INTERPRETS) code = bytecode_in_frame(node, snapshot, frame_pointer);
    if (code && !(code->flags & NODE_CODE_IS_GLUE))
        VECTOR_PUSH(&node->merged.frames, (struct merged_frame){.location = location_of(node, code)});
}

// Frame pointers skip the caller of a leaf that has no frame: most builtins, and any code as it begins.
static const struct generated_code *skipped_caller(const struct node *node, const struct snapshot *snapshot,
                                                   const struct generated_code *leaf) {
    uint64_t top = snapshot->registers[ARCH_REGISTER_SP],
             frame_pointer = snapshot->registers[ARCH_REGISTER_FP];
    bool has_pushed = stack_word(snapshot, top) == frame_pointer;
    bool is_frameless =
        (leaf->flags & (NODE_CODE_IS_BUILTIN | NODE_CODE_OPENS_FRAME)) == NODE_CODE_IS_BUILTIN &&
        is_function_frame(snapshot, frame_pointer);
    if (!is_frameless && !has_pushed && snapshot->registers[ARCH_REGISTER_PC] != leaf->start) return NULL;
    return code_at(node, snapshot, stack_word(snapshot, has_pushed ? top + WORD : top) - 1);
}

static void merge(void *state, const struct runtime_sample *sample, struct merged_stack *stack) {
    struct node *node = state;
    const struct snapshot *snapshot = sample->snapshot;
    node->merged.frames.count = 0;
    for (size_t index = 0; index < stack->frames.count; index++) {
        const struct merged_frame *frame = &stack->frames.items[index];
        const struct generated_code *code =
            frame->native && !frame->location ? code_at(node, snapshot, frame->native->address) : NULL;
        if (!code) {
            VECTOR_PUSH(&node->merged.frames, *frame);
            continue;
        }
        const struct unwound_frame *caller = index + 1 < stack->frames.count ? frame[1].native : NULL;
        uint64_t frame_pointer = caller ? caller->stack_pointer - WORD - WORD : 0;
        bool may_skip = index == 0 && frame_pointer == snapshot->registers[ARCH_REGISTER_FP];
        const struct generated_code *skipped = may_skip ? skipped_caller(node, snapshot, code) : NULL;
        add_frame(node, snapshot, code, skipped ? 0 : frame_pointer);
        if (skipped) add_frame(node, snapshot, skipped, frame_pointer);
    }
    if (!node->merged.frames.count) return;
    stack->frames.count = 0;
    VECTOR_EACH (frame, &node->merged.frames) VECTOR_PUSH(&stack->frames, *frame);
}

const struct runtime_reader node_reader = {
    .module = JAVASCRIPT_MODULE, .create = create, .free = release, .on_event = on_event, .merge = merge};
