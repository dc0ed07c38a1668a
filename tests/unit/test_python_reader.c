// The reader of CPython, on made-up frames of the interpreter that has a function for each instruction
// (--with-tail-call-interp). Neither Debian nor conda-forge builds that one.
#include "code/catalog/reader.h"
#include "runtimes/python/wire.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

enum { INTERPRETER = 0x1000, STACK = 0x10000, FRAME_BYTES = 64 };

// A frame's address is INTERPRETER plus one of these. No file backs the last.
enum function { MAIN, EVALUATOR, INSTRUCTION, STRIPPED, VECTORCALL, SORT, GENERATED };

static const char *const names[] = {[MAIN] = "Py_RunMain",
                                    [EVALUATOR] = "_PyEval_EvalFrameDefault",
                                    [INSTRUCTION] = "_TAIL_CALL_ENTER_EXECUTOR.llvm.1",
                                    [VECTORCALL] = "PyObject_Vectorcall",
                                    [SORT] = "PyList_Sort",
                                    [GENERATED] = "generated"};

static const char *function_name(const struct runtime_output *output, const struct unwound_frame *frame) {
    (void)output;
    return names[frame->address - INTERPRETER];
}

static void *start_reader(const struct runtime_output *output) {
    void *state = python_reader.create(output);
    const struct wire_python_hello hello = {INTERPRETER + EVALUATOR, 14};
    python_reader.on_event(state, WIRE_PYTHON_HELLO, &hello, sizeof hello, 1);
    const struct {
        struct wire_python_code head;
        char texts[8];
    } code = {{.key = 1, .minor = 14, .name = {4, 1}, .file = {4, 1}}, "worka.py"};
    python_reader.on_event(state, WIRE_PYTHON_CODE, &code, sizeof code, 1);
    return state;
}

// "leaf<caller<...", where each call of the evaluator runs one frame of `work`.
static const char *merged(const enum function *functions, size_t count) {
    struct runtime_output output = {.catalog = catalog_create(NULL), .function_name = function_name};
    struct image_cache *images = image_cache_create();
    struct image *image = image_cache_get(images, &(struct image_request){.path = "", .descriptor = -1});
    struct address_space *space = address_space_create();
    address_space_add(
        space, &(struct mapping){.start = INTERPRETER, .end = INTERPRETER + GENERATED, .image = image}, 0);
    void *state = start_reader(&output);

    struct unwound_frame natives[16];
    struct wire_python_entry entries[16], *entry = entries;
    struct merged_stack stack = {.end = UNWIND_COMPLETE};
    for (size_t index = 0; index < count; index++) {
        uint64_t address = INTERPRETER + functions[index], pointer = STACK + index * FRAME_BYTES;
        natives[index] = (struct unwound_frame){
            .address = address, .stack_pointer = pointer, .mapping = address_space_find(space, address, 1)};
        VECTOR_PUSH(&stack.frames, {.native = &natives[index]});
        if (functions[index] != EVALUATOR) continue;
        *entry++ = (struct wire_python_entry){.key = 1};
        *entry++ = (struct wire_python_entry){.address = pointer, .type = WIRE_PYTHON_ANCHOR};
    }
    struct runtime_sample sample = {.snapshot = &(struct snapshot){.time_ns = 1},
                                    .space = space,
                                    .bytes = entries,
                                    .size = (size_t)(entry - entries) * sizeof *entry};
    python_reader.merge(state, &sample, &stack);

    static char text[256];
    size_t length = 0;
    VECTOR_EACH (frame, &stack.frames) {
        const char *name = frame->native
                               ? function_name(&output, frame->native)
                               : catalog_describe(output.catalog, frame->location).frames[0].function;
        length += (size_t)snprintf(text + length, sizeof text - length, "<%s", name ? name : "?");
    }
    VECTOR_FREE(&stack.frames);
    python_reader.free(state);
    address_space_free(space);
    image_release(image);
    image_cache_free(images);
    catalog_free(output.catalog);
    return text + 1;
}

#define MERGED(...)                                                                                          \
    merged((enum function[]){__VA_ARGS__}, sizeof((enum function[]){__VA_ARGS__}) / sizeof(enum function))

static void an_instruction_counts_for_its_function(void **state) {
    (void)state;
    assert_string_equal(MERGED(INSTRUCTION, EVALUATOR, SORT, INSTRUCTION, EVALUATOR, MAIN),
                        "work<PyList_Sort<work<Py_RunMain");
    assert_string_equal(MERGED(STRIPPED, EVALUATOR, SORT, STRIPPED, EVALUATOR, MAIN),
                        "work<PyList_Sort<work<Py_RunMain");
}

static void so_does_the_jits_code_that_it_enters(void **state) {
    (void)state;
    assert_string_equal(MERGED(GENERATED, INSTRUCTION, EVALUATOR, MAIN), "work<Py_RunMain");
    assert_string_equal(MERGED(SORT, GENERATED, GENERATED, STRIPPED, EVALUATOR, MAIN),
                        "PyList_Sort<work<Py_RunMain");
}

static void generated_code_that_python_calls_keeps_its_frame(void **state) {
    (void)state;
    assert_string_equal(MERGED(GENERATED, VECTORCALL, INSTRUCTION, EVALUATOR, MAIN),
                        "generated<work<Py_RunMain");
    assert_string_equal(MERGED(GENERATED, STRIPPED, STRIPPED, EVALUATOR, MAIN), "generated<work<Py_RunMain");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_instruction_counts_for_its_function),
                                       cmocka_unit_test(so_does_the_jits_code_that_it_enters),
                                       cmocka_unit_test(generated_code_that_python_calls_keeps_its_frame)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
