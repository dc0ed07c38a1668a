// The Java reader: events that are nearly right or any bytes, and stacks whose words refer to them.
#include "base/memory.h"
#include "code/catalog/reader.h"
#include "fuzz.h"
#include "runtimes/java/wire.h"

enum { CODE = 0x100000, METHODS = 0x200000, STACK = 0x300000, FEW = 8, STACK_WORDS = 64 };

static uint64_t some_word(struct fuzz_input *input) {
    switch (fuzz_below(input, 5)) {
    case 0: return CODE + fuzz_below(input, FEW);
    case 1: return METHODS + fuzz_below(input, FEW);
    case 2: return STACK + fuzz_below(input, STACK_WORDS) * sizeof(uint64_t);
    case 3: return fuzz_below(input, STACK_WORDS);
    default: return fuzz_number(input);
    }
}

static void send(void *state, uint32_t kind, const void *bytes, size_t size) {
    void *exact = memory_copy(bytes, size);
    java_reader.on_event(state, kind, exact, size, 0);
    free(exact);
}

static void send_site(void *state, struct fuzz_input *input) {
    struct {
        struct wire_java_site about;
        struct wire_java_scope scopes[3];
    } site = {.about.address = CODE + fuzz_below(input, FEW)};
    site.about.frame_size = (uint32_t)fuzz_number(input);
    site.about.original_pc_offset = (uint32_t)fuzz_number(input);
    site.about.spill_size = (uint32_t)fuzz_number(input);
    site.about.code = (uint16_t)fuzz_below(input, WIRE_JAVA_CODE_COUNT + 1);
    site.about.stage = (uint16_t)fuzz_below(input, 4);
    site.about.scope_count = fuzz_below(input, 5);
    fuzz_take(input, site.about.instructions, sizeof site.about.instructions);
    if (fuzz_below(input, 2)) memcpy(site.about.name, "adapter", sizeof "adapter");
    for (size_t index = 0; index < COUNT_OF(site.scopes); index++) {
        site.scopes[index].method = some_word(input);
        site.scopes[index].bytecode_index = (int64_t)fuzz_number(input);
    }
    send(state, WIRE_JAVA_SITE, &site, sizeof site);
}

static void send_method(void *state, struct fuzz_input *input) {
    struct {
        struct wire_java_method about;
        char rest[32];
    } method = {.about.address = METHODS + fuzz_below(input, FEW)};
    method.about.bytecodes = some_word(input);
    method.about.bytecode_count = (uint32_t)fuzz_number(input);
    method.about.lines_size = fuzz_below(input, sizeof method.rest);
    method.about.bytecode_slot = (int32_t)fuzz_number(input);
    method.about.lowest_byte = fuzz_below(input, 3);
    fuzz_take(input, method.rest, sizeof method.rest);
    send(state, WIRE_JAVA_METHOD, &method, sizeof method);
}

static void send_bytes(void *state, struct fuzz_input *input) {
    uint8_t bytes[256];
    size_t size = fuzz_below(input, sizeof bytes);
    fuzz_take(input, bytes, size);
    send(state, fuzz_below(input, WIRE_JAVA_UNREADABLE + 2), bytes, size);
}

static void merge(void *state, struct fuzz_input *input, const struct address_space *space) {
    uint64_t registers[ARCH_REGISTER_COUNT], words[STACK_WORDS];
    for (size_t index = 0; index < COUNT_OF(registers); index++) registers[index] = some_word(input);
    for (size_t index = 0; index < COUNT_OF(words); index++) words[index] = some_word(input);
    struct stack_window window = {STACK, sizeof words, (const uint8_t *)words};
    struct snapshot snapshot = {.registers = registers, .windows = &window, .window_count = 1};
    struct unwinder *unwinder = unwinder_create();
    struct merged_stack stack = {0};
    const struct unwound_stack *native = unwinder_walk(unwinder, space, &snapshot);
    VECTOR_EACH (frame, &native->frames) VECTOR_PUSH(&stack.frames, (struct merged_frame){.native = frame});

    size_t count = fuzz_below(input, STACK_WORDS);
    uint64_t *frozen = memory_zeroed(count + !count, sizeof *frozen);
    for (size_t index = 0; index < count; index++) frozen[index] = some_word(input);
    const struct runtime_sample sample = {
        .snapshot = &snapshot, .space = space, .bytes = frozen, .size = count * sizeof *frozen};
    java_reader.merge(state, &sample, &stack);
    free(frozen);
    REQUIRE(stack.frames.count);
    VECTOR_EACH (frame, &stack.frames) REQUIRE(frame->location || frame->native);
    VECTOR_FREE(&stack.frames);
    unwinder_free(unwinder);
}

static void check_note(const struct runtime_output *output, const char *name, const char *message) {
    (void)output;
    REQUIRE(*name && *message);
}

static void check_name(const struct runtime_output *output, int tid, const char *name) {
    (void)output;
    REQUIRE(tid > 0 && *name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct fuzz_input input = {data, size};
    struct runtime_output output = {
        .catalog = catalog_create(NULL), .note = check_note, .name_thread = check_name};
    struct address_space *space = address_space_create();
    void *state = java_reader.create(&output);
    while (input.size) {
        unsigned choice = fuzz_below(&input, 8);
        if (choice == 0)
            merge(state, &input, space);
        else
            (choice == 1 ? send_bytes : choice < 4 ? send_method : send_site)(state, &input);
    }
    java_reader.free(state);
    address_space_free(space);
    catalog_free(output.catalog);
    return 0;
}
