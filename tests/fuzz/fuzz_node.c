// The reader of Node.js. The input is a stack, then reports of code; samples fall in that code.
#include "code/catalog/reader.h"
#include "fuzz.h"
#include "runtimes/node/reader/code.h"
#include "runtimes/node/wire.h"

enum { STACK_WORDS = 16, STACK_ADDRESS = 0x1000 };

static void ignore_note(const struct runtime_output *output, const char *name, const char *message) {
    (void)output, (void)name, (void)message;
}

static void merge_at(void *state, const uint8_t *bytes, uint64_t address) {
    uint64_t registers[ARCH_REGISTER_COUNT] = {[ARCH_REGISTER_SP] = STACK_ADDRESS,
                                               [ARCH_REGISTER_FP] = STACK_ADDRESS + 64,
                                               [ARCH_REGISTER_PC] = address};
    struct stack_window window = {STACK_ADDRESS, STACK_WORDS * sizeof(uint64_t), bytes};
    struct snapshot snapshot = {.time_ns = 2, .registers = registers, .windows = &window, .window_count = 1};
    struct unwound_frame frames[] = {{.address = address, .stack_pointer = STACK_ADDRESS},
                                     {.address = address + 1, .stack_pointer = STACK_ADDRESS + 80}};
    struct merged_stack stack = {0};
    for (size_t index = 0; index < 2; index++)
        VECTOR_PUSH(&stack.frames, (struct merged_frame){0, &frames[index]});
    node_reader.merge(state, &(struct runtime_sample){.snapshot = &snapshot}, &stack);
    REQUIRE(stack.frames.count > 0);
    VECTOR_EACH (frame, &stack.frames) REQUIRE(frame->location || frame->native);
    VECTOR_FREE(&stack.frames);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t stack_size = STACK_WORDS * sizeof(uint64_t);
    if (size < stack_size) return 0;
    const char *reports = (const char *)data + stack_size;

    struct runtime_output output = {.catalog = catalog_create(NULL), .note = ignore_note};
    void *state = node_reader.create(&output);
    node_reader.on_event(state, WIRE_NODE_LAYOUT, data, sizeof(struct wire_node_layout), 1);
    node_reader.on_event(state, WIRE_NODE_CODE, reports, size - stack_size, 1);
    struct node_code code = {0};
    node_code_add(&code, reports, size - stack_size, 1);
    code_map_drop_replaced(&code.machine_code, 1);
    VECTOR_EACH (piece, &code.machine_code.pieces) merge_at(state, data, (*piece)->start + data[0] % 2);
    node_code_free(&code);
    node_reader.free(state);
    catalog_free(output.catalog);
    return 0;
}
