// Single-steps musl programs, whose libc has no unwind data. At no instruction may a caller be wrong, and at
// nearly all the stack must be whole.
#include "shadow_stack.h"

enum { MIN_WHOLE_PERCENT = 97 }; // The rest is mostly the loader's relocation of itself.

#define COMMAND(...)                                                                                         \
    .initial_state = (char *[]) { __VA_ARGS__, NULL }

struct counts {
    size_t wrong, whole_in_handler, whole_in_thread;
};

static bool check(struct traced_program *traced, const struct shadow_stack *shadow, struct counts *counts) {
    const struct unwound_stack *stack = traced_program_unwind(traced);
    const struct unwound_frame *leaf = stack->frames.items;
    assert_non_null(leaf->mapping);
    if (!shadow_stack_agrees(shadow, traced, stack) && ++counts->wrong <= FAULTS_SHOWN)
        print_error("%s+0x%zx (%s): %zu frames for %zu, end %d\n", image_path(leaf->mapping->image),
                    leaf->address - leaf->mapping->bias, process_code_name(&traced->code, leaf->address),
                    stack->frames.count, shadow->callers.count + 1, stack->end);
    return stack->end == UNWIND_COMPLETE;
}

// Steps it to its end, while the thread that started it stands still.
static void follow_thread(struct traced_program *traced, int thread, struct counts *counts) {
    struct user_regs_struct registers = traced->registers;
    int pid = traced->code.pid;
    traced->code.pid = thread;
    assert_int_equal(traced_program_wait(traced), SIGSTOP);
    struct shadow_stack shadow = {0};
    do counts->whole_in_thread += check(traced, &shadow, counts);
    while (shadow_stack_step(&shadow, traced));
    VECTOR_FREE(&shadow.callers);
    traced->code.pid = pid;
    traced->registers = registers;
}

// A new thread must be let go only once it cannot wait for a lock of its parent's.
static bool is_about_to_wait(const struct traced_program *traced) {
    return next_instruction(traced) == SYSTEM_CALL && traced->registers.rax == SYS_futex;
}

static void no_instruction_has_a_wrong_caller(void **command) {
    struct traced_program traced = traced_program_start(*command);
    long options = PTRACE_O_EXITKILL | PTRACE_O_TRACECLONE;
    assert_int_equal(ptrace(PTRACE_SETOPTIONS, traced.code.pid, NULL, options), 0);
    struct shadow_stack shadow = {0};
    struct counts counts = {0};
    do {
        counts.whole_in_handler += check(&traced, &shadow, &counts) && shadow.handling_signal;
        if (shadow.new_thread && is_about_to_wait(&traced)) {
            follow_thread(&traced, shadow.new_thread, &counts);
            shadow.new_thread = 0;
        }
    } while (shadow_stack_step(&shadow, &traced));
    VECTOR_FREE(&shadow.callers);
    traced_program_finish(&traced);
    print_message("%.2f%% whole, %zu wrong\n",
                  100.0 * (double)traced.complete_samples / (double)traced.samples, counts.wrong);
    assert_int_equal(counts.wrong, 0);
    assert_true(counts.whole_in_handler > 100 && counts.whole_in_thread > 1000);
    assert_true(traced.complete_samples * 100 >= traced.samples * MIN_WHOLE_PERCENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"dynamic", no_instruction_has_a_wrong_caller, COMMAND(FIXTURE("musl-dynamic"))},
        {"dynamic and stripped, with no unwind data of its own", no_instruction_has_a_wrong_caller,
         COMMAND(FIXTURE("musl-bare"))},
        {"static, with frame pointers of its own", no_instruction_has_a_wrong_caller,
         COMMAND(FIXTURE("musl-static"))},
        {"static and stripped, with no unwind data of its own", no_instruction_has_a_wrong_caller,
         COMMAND(FIXTURE("musl-stripped"), "match")},
        {"static PIE", no_instruction_has_a_wrong_caller, COMMAND(FIXTURE("musl-static-pie"))},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
