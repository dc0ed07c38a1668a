// Single-steps hand-written assembly and Debian's GMP, which have no unwind data. A stack that counts as
// whole has every caller.
#include "shadow_stack.h"

enum { BREAKPOINT = 0xcc };

struct counts {
    size_t steps, whole, guessed;
};

// Up to the next breakpoint. The shadow stack begins in main, below which `outer_count` frames lie.
static struct counts step_stretch(struct traced_program *traced, size_t outer_count) {
    struct shadow_stack shadow = {0};
    struct counts counts = {0};
    for (bool is_last = false; !is_last; counts.steps++) {
        struct unwound_stack stack = *traced_program_unwind(traced);
        counts.guessed += stack.end == UNWIND_GUESSED;
        if (stack.end == UNWIND_COMPLETE) {
            counts.whole++;
            stack.frames.count -= outer_count;
            if (!stack.frames.count || !shadow_stack_agrees(&shadow, traced, &stack))
                fail_msg("wrong callers of %s", process_code_name(&traced->code, traced->registers.rip));
        }
        is_last = (uint8_t)read_word(traced, traced->registers.rip) == BREAKPOINT;
        assert_true(shadow_stack_step(&shadow, traced));
    }
    VECTOR_FREE(&shadow.callers);
    print_message("%zu steps, %zu whole, %zu guessed\n", counts.steps, counts.whole, counts.guessed);
    return counts;
}

static void whole_stacks_have_every_caller(void **path) {
    struct traced_program traced = traced_program_start((char *[]){*path, NULL});
    assert_int_equal(ptrace(PTRACE_CONT, traced.code.pid, NULL, NULL), 0);
    assert_int_equal(traced_program_wait(&traced), SIGTRAP);
    process_code_refresh(&traced.code);
    size_t outer_count = traced_program_unwind(&traced)->frames.count - 1;

    struct counts readable = step_stretch(&traced, outer_count);
    assert_true(readable.steps > 1000);
    assert_int_equal(readable.whole, readable.steps);
    assert_true(step_stretch(&traced, outer_count).guessed >= 4);
    traced_program_finish(&traced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"with symbols", whole_stacks_have_every_caller, .initial_state = FIXTURE("assembly")},
        {"stripped", whole_stacks_have_every_caller, .initial_state = FIXTURE("assembly-stripped")},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
