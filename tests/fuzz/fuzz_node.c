// The reader of Node.js. The input is a stack, then reports of code; samples fall in that code.
#include "code/reader.h"
#include "fuzz.h"
#include "runtimes/node/reader/code.h"
#include "runtimes/node/wire.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STACK_WORDS = 16, STACK_ADDRESS = 0x1000, RBP = 6, RSP = 7, PC = 16 };

static void ignore_note(const struct runtime_output *output, const char *name, const char *message) {
    (void)output, (void)name, (void)message;
}

static void weave_at(void *state, const uint8_t *bytes, uint64_t address) {
    uint64_t registers[UNWIND_REGISTER_COUNT] = {
        [RSP] = STACK_ADDRESS, [RBP] = STACK_ADDRESS + 64, [PC] = address};
    struct stack_window window = {STACK_ADDRESS, STACK_WORDS * sizeof(uint64_t), bytes};
    struct snapshot snapshot = {.time_ns = 2, .registers = registers, .windows = &window, .window_count = 1};
    struct unwound_frame frames[] = {{.address = address, .stack_pointer = STACK_ADDRESS},
                                     {.address = address + 1, .stack_pointer = STACK_ADDRESS + 80}};
    struct woven_stack stack = {0};
    for (size_t index = 0; index < 2; index++)
        VECTOR_PUSH(&stack.frames, (struct woven_frame){0, &frames[index]});
    node_reader.weave(state, &(struct runtime_sample){.snapshot = &snapshot}, &stack);
    REQUIRE(stack.frames.count > 0);
    VECTOR_EACH (frame, &stack.frames) REQUIRE(frame->location_id || frame->native);
    VECTOR_FREE(&stack.frames);
}

static struct writer *writer;

static void discard_writer(void) { writer_discard(writer); }

static struct runtime_output open_output(void) {
    char path[64];
    snprintf(path, sizeof path, "/tmp/tickprof-fuzz-node-%d.db", getpid());
    struct error error = {0};
    writer = writer_create(path, true, &error);
    REQUIRE(writer && atexit(discard_writer) == 0);
    uint32_t module_id =
        writer_add_module(writer, &(struct module_row){.path = node_reader.module, .build_id = ""});
    return (struct runtime_output){.writer = writer, .module_id = module_id, .note = ignore_note};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct runtime_output output;
    if (!output.writer) output = open_output();
    size_t stack_size = STACK_WORDS * sizeof(uint64_t);
    if (size < stack_size) return 0;
    const char *reports = (const char *)data + stack_size;

    void *state = node_reader.create(&output);
    node_reader.on_event(state, WIRE_NODE_LAYOUT, data, sizeof(struct wire_node_layout), 1);
    node_reader.on_event(state, WIRE_NODE_CODE, reports, size - stack_size, 1);
    struct node_code code = {0};
    node_code_add(&code, reports, size - stack_size, 1);
    code_map_drop_replaced(&code.machine_code);
    VECTOR_EACH (piece, &code.machine_code.pieces) weave_at(state, data, (*piece)->start + data[0] % 2);
    node_code_free(&code);
    node_reader.free(state);
    return 0;
}
