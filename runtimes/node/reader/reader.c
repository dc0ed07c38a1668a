// Gives V8's frames their functions and lines.
#include "code/catalog/reader.h"

#include "base/memory.h"
#include "code/jit/names.h"
#include "runtimes/node/reader/frames.h"
#include "runtimes/node/reader/locations.h"

#include <string.h>

enum { SMALL_INTEGER_SHIFT = 32 };

struct node {
    const struct runtime_output *output;
    struct wire_node_layout layout;
    struct node_code code;
    struct map locations;
    struct node_frames frames;
    bool has_noted_loss;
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
    node_frames_free(&node->frames);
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
    node_code_clear_out(&node->code, node->output->oldest_sample_ns, time_ns);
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

static const struct generated_code *
bytecode_in_frame(const struct node *node, const struct snapshot *snapshot, uint64_t frame_pointer) {
    uint64_t slot = frame_pointer + (uint64_t)node->layout.bytecode_slot;
    // Until the interpreter has pushed it, the slot holds the bytecode of an earlier call.
    if (slot < snapshot->registers[ARCH_REGISTER_SP]) return NULL;
    uint64_t array = node_stack_word(snapshot, slot);
    uint64_t start = array - NODE_POINTER_TAG + (uint64_t)node->layout.bytecode_header;
    const struct generated_code *code = code_map_find(&node->code.bytecode, start, snapshot->time_ns);
    return code && code->start == start && node_is_function_frame(snapshot, frame_pointer) ? code : NULL;
}

// The interpreter counts from the tagged pointer to the array. Zero unless the result is in the bytecode.
static uint64_t bytecode_address(const struct node *node, const struct generated_code *bytecode,
                                 uint64_t place) {
    uint64_t offset = place + NODE_POINTER_TAG - (uint64_t)node->layout.bytecode_header;
    return offset < bytecode->size ? bytecode->start + offset : 0;
}

// The interpreter stores its place in the frame before a call. It does not for the calls that V8's compiler
// has put into the handler at `index`: those that allocate, write barriers, and plain C functions.
static bool has_stored_place(const struct node *node, size_t index) {
    const struct node_frame *frames = node->frames.found.items;
    const struct generated_code *callee = frames[index - 1].code;
    if (!callee || callee->flags & NODE_CODE_IS_UNANNOUNCED) return false;
    const struct unwound_frame *next =
        index > 1 && !frames[index - 2].code ? frames[index - 2].given.native : NULL;
    bool is_in_image = next && next->mapping && next->mapping->image;
    const char *name = is_in_image ? node->output->function_name(node->output, next) : NULL;
    return !name || !strstr(name, "Runtime_AllocateIn");
}

// Of the interpreted frame at `index`. While a bytecode's handler runs, the place is in a register.
static uint64_t place_in_frame(const struct node *node, const struct snapshot *snapshot, size_t index) {
    const struct node_frame *frame = &node->frames.found.items[index];
    if (index && frame[-1].code && frame[-1].code->flags & NODE_CODE_IS_HANDLER) {
        uint32_t number = node->layout.offset_register;
        if (index == 1) return number < ARCH_REGISTER_COUNT ? snapshot->registers[number] : 0;
        if (!has_stored_place(node, index - 1)) return 0;
    }
    uint64_t slot = frame->frame_pointer + (uint64_t)node->layout.offset_slot;
    bool is_pushed = node->layout.offset_slot && slot >= snapshot->registers[ARCH_REGISTER_SP];
    return is_pushed ? node_stack_word(snapshot, slot) >> SMALL_INTEGER_SHIFT : 0;
}

// Zero for one that is not shown.
static location_handle location_of(struct node *node, const struct snapshot *snapshot, size_t index) {
    const struct node_frame *frame = &node->frames.found.items[index];
    const struct generated_code *code = frame->code;
    uint64_t address = frame->address;
    if (code->flags & NODE_CODE_INTERPRETS) {
        const struct generated_code *bytecode = bytecode_in_frame(node, snapshot, frame->frame_pointer);
        if (bytecode) code = bytecode;
        address = bytecode ? bytecode_address(node, code, place_in_frame(node, snapshot, index)) : 0;
    }
    return code->flags & NODE_CODE_IS_GLUE ? 0 : node_location(&node->locations, node->output, code, address);
}

static void merge(void *state, const struct runtime_sample *sample, struct merged_stack *stack) {
    struct node *node = state;
    node_frames_find(&node->frames, &node->code, sample, stack);
    size_t count = 0;
    VECTOR_RESERVE(&stack->frames, node->frames.found.count);
    for (size_t index = 0; index < node->frames.found.count; index++) {
        const struct node_frame *frame = &node->frames.found.items[index];
        location_handle location = frame->code ? location_of(node, sample->snapshot, index) : 0;
        if (!frame->code) stack->frames.items[count++] = frame->given;
        if (location) stack->frames.items[count++] = (struct merged_frame){.location = location};
    }
    if (count) stack->frames.count = count;
}

const struct runtime_reader node_reader = {
    .module = JAVASCRIPT_MODULE, .create = create, .free = release, .on_event = on_event, .merge = merge};
