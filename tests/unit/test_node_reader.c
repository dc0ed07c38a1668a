// The reader of Node.js, on made-up frames.
#include "code/catalog/reader.h"
#include "runtimes/node/reader/code.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { STACK = 0x1000, FRAME = STACK + 64, INTERPRETER = 0x10000, BYTECODE = 0x20000, TAG = 1 };
enum { BYTECODE_SLOT = -32, BYTECODE_HEADER = 48 };

static void add_code(void *state, uint64_t start, const char *name, bool is_bytecode) {
    struct {
        struct wire_node_report head;
        char name[64];
    } report = {.head = {.start = start,
                         .size = 256,
                         .tail_size = (uint16_t)strlen(name),
                         .subject = is_bytecode ? WIRE_NODE_BYTECODE : WIRE_NODE_MACHINE_CODE,
                         .prologue = WIRE_NODE_NO_PROLOGUE}};
    memcpy(report.name, name, report.head.tail_size);
    node_reader.on_event(state, WIRE_NODE_CODE, &report,
                         sizeof report.head + wire_padded(report.head.tail_size), 1);
}

// Whether a sample in the interpreter is given to the function whose bytecode the frame's slot points at.
static bool is_given_to_bytecode(uint64_t stack_pointer) {
    struct runtime_output output = {.catalog = catalog_create(NULL)};
    void *state = node_reader.create(&output);
    const struct wire_node_layout layout = {BYTECODE_SLOT, BYTECODE_HEADER, 0, 0};
    node_reader.on_event(state, WIRE_NODE_LAYOUT, &layout, sizeof layout, 1);
    add_code(state, INTERPRETER, "Builtin:InterpreterEntryTrampoline", false);
    add_code(state, BYTECODE, "work", true);

    uint64_t words[16] = {[(FRAME + BYTECODE_SLOT - STACK) / 8] = BYTECODE - BYTECODE_HEADER + TAG,
                          [(FRAME - STACK) / 8 - 1] = TAG};
    uint64_t registers[ARCH_REGISTER_COUNT] = {
        [ARCH_REGISTER_SP] = stack_pointer, [ARCH_REGISTER_FP] = FRAME, [ARCH_REGISTER_PC] = INTERPRETER + 8};
    struct stack_window window = {STACK, sizeof words, (const uint8_t *)words};
    struct snapshot snapshot = {.time_ns = 2, .registers = registers, .windows = &window, .window_count = 1};
    struct unwound_frame frames[] = {{.address = INTERPRETER + 8, .stack_pointer = stack_pointer},
                                     {.address = 1, .stack_pointer = FRAME + 16}};
    struct merged_stack stack = {0};
    VECTOR_PUSH(&stack.frames, {.native = &frames[0]});
    VECTOR_PUSH(&stack.frames, {.native = &frames[1]});
    node_reader.merge(state, &(struct runtime_sample){.snapshot = &snapshot}, &stack);

    location_handle leaf = stack.frames.items[0].location;
    bool is_given = leaf && strcmp(catalog_describe(output.catalog, leaf).frames[0].function, "work") == 0;
    VECTOR_FREE(&stack.frames);
    node_reader.free(state);
    catalog_free(output.catalog);
    return is_given;
}

static void a_slot_counts_only_once_it_has_been_pushed(void **state) {
    (void)state;
    assert_true(is_given_to_bytecode(FRAME + BYTECODE_SLOT));
    assert_false(is_given_to_bytecode(FRAME + BYTECODE_SLOT + 8));
}

// What the reader makes of a sample in `leaf`, whose frame has stale words on top: "leaf<caller<...".
static const char *callers_over_stale_words(enum wire_node_leaf reported) {
    enum { LEAF = 0x30000, EARLIER = 0x40000, CALLER = 0x50000 };
    struct runtime_output output = {.catalog = catalog_create(NULL)};
    void *state = node_reader.create(&output);
    add_code(state, LEAF, "JS:leaf-0-liftoff", false);
    add_code(state, EARLIER, "JS:earlier-1-liftoff", false);
    add_code(state, CALLER, "JS:caller-2-turbofan", false);

    uint64_t words[16] = {FRAME, EARLIER + 20}, leaf = reported;
    uint64_t registers[ARCH_REGISTER_COUNT] = {
        [ARCH_REGISTER_SP] = STACK, [ARCH_REGISTER_FP] = FRAME, [ARCH_REGISTER_PC] = LEAF + 100};
    struct stack_window window = {STACK, sizeof words, (const uint8_t *)words};
    struct snapshot snapshot = {.time_ns = 2, .registers = registers, .windows = &window, .window_count = 1};
    struct unwound_frame frames[] = {{.address = LEAF + 100, .stack_pointer = STACK},
                                     {.address = CALLER + 20, .stack_pointer = FRAME + 16}};
    struct merged_stack stack = {0};
    for (size_t index = 0; index < 2; index++) VECTOR_PUSH(&stack.frames, {.native = &frames[index]});
    node_reader.merge(
        state, &(struct runtime_sample){.snapshot = &snapshot, .bytes = &leaf, .size = sizeof leaf}, &stack);

    static char text[64];
    char *end = text;
    VECTOR_EACH (frame, &stack.frames)
        end = stpcpy(stpcpy(end, end == text ? "" : "<"),
                     catalog_describe(output.catalog, frame->location).frames[0].function);
    VECTOR_FREE(&stack.frames);
    node_reader.free(state);
    catalog_free(output.catalog);
    return text;
}

static void the_top_of_the_stack_counts_only_in_a_prologue(void **state) {
    (void)state;
    assert_string_equal(callers_over_stale_words(WIRE_NODE_LEAF_OTHER), "leaf<caller");
    assert_string_equal(callers_over_stale_words(WIRE_NODE_LEAF_HAS_PUSHED), "leaf<earlier<caller");
}

static void replaced_code_stays_just_as_long_as_a_sample_may_need_it(void **state) {
    (void)state;
    enum { START = 0x30000, HELD_NS = 10, END_NS = 100000 };
    const struct {
        struct wire_node_report head;
        char name[8];
    } report = {{.start = START, .size = 64, .tail_size = 4}, "JS:f"};
    struct node_code code = {0};
    for (uint64_t time_ns = 1; time_ns < END_NS; time_ns++) {
        node_code_clear_out(&code, time_ns < HELD_NS ? time_ns : HELD_NS, time_ns);
        assert_true(node_code_add(&code, (const char *)&report, sizeof report, time_ns));
    }
    assert_int_equal(code.machine_code.pieces.count, END_NS - HELD_NS);
    assert_int_equal(code_map_find(&code.machine_code, START, HELD_NS)->time_ns, HELD_NS);

    node_code_clear_out(&code, END_NS, END_NS);
    assert_int_equal(code.machine_code.pieces.count, 1);
    node_code_free(&code);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slot_counts_only_once_it_has_been_pushed),
        cmocka_unit_test(the_top_of_the_stack_counts_only_in_a_prologue),
        cmocka_unit_test(replaced_code_stays_just_as_long_as_a_sample_may_need_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
