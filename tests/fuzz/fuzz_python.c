// The reader of CPython's events and samples. Whatever they hold, a stack keeps at least one frame.
#include "base/memory.h"
#include "code/catalog/reader.h"
#include "fuzz.h"
#include "runtimes/python/wire.h"

enum { CODE_START = 0x1000, CODE_END = 0x2000, MAX_FRAMES = 12 };

static const char *const names[] = {NULL, "_PyEval_EvalFrameDefault", "PyObject_Call", "PyList_Sort", "main"};

static void skip_note(const struct runtime_output *output, const char *name, const char *message) {
    (void)output;
    REQUIRE(*name && *message);
}

static const char *function_name(const struct runtime_output *output, const struct unwound_frame *frame) {
    (void)output;
    return names[frame->address % COUNT_OF(names)];
}

static void check_name(const struct runtime_output *output, int tid, const char *name) {
    (void)output, (void)tid;
    REQUIRE(*name);
}

static void give_event(struct fuzz_input *input, void *state, uint32_t kind, const void *head,
                       size_t head_size, size_t rest_size) {
    uint8_t *payload = memory_zeroed(1, head_size + rest_size + 1);
    memcpy(payload + 1, head, head_size);
    fuzz_take(input, payload + 1 + head_size, rest_size);
    python_reader.on_event(state, kind, payload + 1, head_size + rest_size, 1);
    free(payload);
}

static void give_code(struct fuzz_input *input, void *state) {
    struct wire_python_code code = {0};
    code.key = fuzz_below(input, 8);
    code.slot = (uint32_t)fuzz_number(input);
    code.first_line = (uint32_t)fuzz_number(input);
    code.line_table_size = (uint32_t)fuzz_number(input);
    code.minor = fuzz_below(input, 16);
    code.name = (struct wire_python_text){fuzz_below(input, 8), fuzz_below(input, 5)};
    code.file = (struct wire_python_text){fuzz_below(input, 8), fuzz_below(input, 5)};
    give_event(input, state, WIRE_PYTHON_CODE, &code, sizeof code, fuzz_below(input, 96));
}

static void give_sample(struct fuzz_input *input, void *state, const struct address_space *space) {
    struct unwound_frame natives[MAX_FRAMES] = {0};
    struct merged_stack stack = {.end = fuzz_below(input, 2)};
    for (size_t index = 0, count = 1 + fuzz_below(input, MAX_FRAMES); index < count; index++) {
        struct unwound_frame *frame = &natives[index];
        frame->address = CODE_START - 32 + fuzz_below(input, 256);
        frame->mapping = address_space_find(space, frame->address, 1);
        frame->stack_pointer = fuzz_number(input);
        bool is_of_another_runtime = fuzz_below(input, 16) == 1;
        VECTOR_PUSH(&stack.frames, {is_of_another_runtime, is_of_another_runtime ? NULL : frame});
    }
    struct wire_python_entry entries[MAX_FRAMES];
    size_t count = fuzz_below(input, MAX_FRAMES);
    for (struct wire_python_entry *entry = entries; entry < entries + count; entry++) {
        entry->type = fuzz_below(input, 5);
        entry->key = fuzz_number(input);
        if (entry->type == WIRE_PYTHON_THREAD_NAME)
            entry->text = (struct wire_python_text){fuzz_below(input, 64), fuzz_below(input, 5)};
        entry->slot = fuzz_below(input, 4);
        entry->offset = (int32_t)fuzz_number(input);
    }
    struct snapshot snapshot = {.time_ns = 1};
    struct runtime_sample sample = {
        .snapshot = &snapshot, .space = space, .bytes = entries, .size = count * sizeof *entries};
    python_reader.merge(state, &sample, &stack);
    REQUIRE(stack.frames.count > 0);
    VECTOR_EACH (frame, &stack.frames) REQUIRE(frame->location || frame->native);
    VECTOR_FREE(&stack.frames);
}

static void give_all(struct fuzz_input *input, const struct runtime_output *output,
                     const struct address_space *space) {
    void *state = python_reader.create(output);
    struct wire_python_hello hello = {CODE_START, fuzz_below(input, 16)};
    give_event(input, state, WIRE_PYTHON_HELLO, &hello, sizeof hello, 0);
    while (input->size) {
        unsigned choice = fuzz_below(input, 16);
        if (choice < 7)
            give_code(input, state);
        else if (choice < 15)
            give_sample(input, state, space);
        else
            give_event(input, state, fuzz_below(input, 4), "", 0, fuzz_below(input, 64));
    }
    python_reader.free(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct runtime_output output = {.catalog = catalog_create(NULL),
                                    .note = skip_note,
                                    .function_name = function_name,
                                    .name_thread = check_name};
    struct image_cache *images = image_cache_create();
    struct image *image = image_cache_get(images, &(struct image_request){.path = "", .descriptor = -1});
    struct address_space *space = address_space_create();
    address_space_add(space, &(struct mapping){.start = CODE_START, .end = CODE_END, .image = image}, 0);

    give_all(&(struct fuzz_input){data, size}, &output, space);

    address_space_free(space);
    image_release(image);
    image_cache_free(images);
    catalog_free(output.catalog);
    return 0;
}
