// Single-steps a child from its first instruction to its last. The true stack is kept from the calls and
// returns that it executes, without any unwind data. At each instruction, the cached rules and libunwind must
// both find that stack.
#include "shadow_stack.h"

struct child {
    struct traced_program traced;
    struct shadow_stack shadow;
    size_t wrong, in_plt, in_vdso, in_handler;
};

static void check(struct child *child) {
    const struct user_regs_struct *now = &child->traced.registers;
    const struct unwound_stack *stack = traced_program_unwind(&child->traced);
    const struct mapping *leaf = stack->frames.items[0].mapping;
    assert_non_null(leaf);
    child->in_plt += strstr(process_code_name(&child->traced.code, now->rip), "@plt") != NULL;
    child->in_vdso += strcmp(image_path(leaf->image), "[vdso]") == 0;
    child->in_handler += child->shadow.handling_signal;
    bool is_true =
        stack->end == UNWIND_COMPLETE && shadow_stack_agrees(&child->shadow, &child->traced, stack);
    if (is_true || ++child->wrong > FAULTS_SHOWN) return;
    print_error("%s+0x%llx (%s): %zu frames for %zu, end %d\n", image_path(leaf->image),
                now->rip - leaf->bias, process_code_name(&child->traced.code, now->rip), stack->frames.count,
                child->shadow.callers.count + 1, stack->end);
}

static void every_instruction_has_its_true_stack(void **program) {
    struct child child = {.traced = traced_program_start((char *[]){*program, NULL})};
    do check(&child);
    while (shadow_stack_step(&child.shadow, &child.traced));
    print_message("%zu instructions in PLTs, %zu in the vDSO, %zu in a signal handler\n", child.in_plt,
                  child.in_vdso, child.in_handler);
    assert_int_equal(child.wrong, 0);
    assert_true(child.in_plt && child.in_vdso && child.in_handler);
    VECTOR_FREE(&child.shadow.callers);
    assert_true(child.traced.samples > 5000 && child.traced.frames_not_plain > 100);
    traced_program_finish(&child.traced);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"lazy binding", every_instruction_has_its_true_stack, .initial_state = FIXTURE("stepped-lazy")},
        {"stripped, with a split PLT that has no unwind data", every_instruction_has_its_true_stack,
         .initial_state = FIXTURE("stepped-split-plt")},
        {"static, without .eh_frame_hdr", every_instruction_has_its_true_stack,
         .initial_state = FIXTURE("stepped-static")},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
