// Single-steps a child from its first instruction to its last. The true stack is kept from the calls and
// returns that it executes, without any unwind data. At each instruction, the cached rules and libunwind must
// both find that stack.
#include "traced_program.h"

#include <sys/syscall.h>

enum instruction { OTHER, CALL, RETURN, SYSTEM_CALL };

struct child {
    struct traced_program traced;
    VECTOR(uint64_t) callers; // Where each will resume; outermost first.
    size_t wrong, in_plt, in_vdso, in_handler;
    bool handling_signal;
};

static uint64_t read_word(const struct child *child, uint64_t address) {
    uint64_t word = 0;
    assert_true(pread(child->traced.memory, &word, sizeof word, (off_t)address) > 0);
    return word;
}

static enum instruction next_instruction(const struct child *child) {
    uint64_t code = read_word(child, child->traced.registers.rip);
    while ((code & 0xf0) == 0x40 || ((uint8_t)code && strchr("\x3e\x66\x67\xf2\xf3", (uint8_t)code)))
        code >>= 8;
    if ((code & 0xff) == 0xe8 || (code & 0x38ff) == 0x10ff) return CALL;
    if ((code & 0xff) == 0xc3) return RETURN;
    return (code & 0xffff) == 0x050f ? SYSTEM_CALL : OTHER;
}

static bool is_true_stack(const struct child *child, const struct unwound_stack *stack) {
    size_t depth = child->callers.count;
    if (stack->end != UNWIND_COMPLETE || stack->frames.count != depth + 1) return false;
    for (size_t i = 0; i < depth; i++)
        if (child->callers.items[i] - stack->frames.items[depth - i].address > 1) return false;
    return stack->frames.items[0].address == child->traced.registers.rip;
}

static void check(struct child *child) {
    const struct user_regs_struct *now = &child->traced.registers;
    const struct unwound_stack *stack = traced_program_unwind(&child->traced);
    const struct mapping *leaf = stack->frames.items[0].mapping;
    assert_non_null(leaf);
    child->in_plt += strstr(process_code_name(&child->traced.code, now->rip), "@plt") != NULL;
    child->in_vdso += strcmp(image_path(leaf->image), "[vdso]") == 0;
    child->in_handler += child->handling_signal;
    if (is_true_stack(child, stack) || ++child->wrong > FAULTS_SHOWN) return;
    print_error("%s+0x%llx (%s): %zu frames for %zu, end %d\n", image_path(leaf->image),
                now->rip - leaf->bias, process_code_name(&child->traced.code, now->rip), stack->frames.count,
                child->callers.count + 1, stack->end);
}

static bool advance(struct child *child) {
    enum instruction instruction = next_instruction(child);
    bool leaves_handler = instruction == SYSTEM_CALL && child->traced.registers.rax == SYS_rt_sigreturn;
    int stop = traced_program_step(&child->traced, 0);
    if (!stop) return false;
    if (stop != SIGTRAP) { // Instead of the instruction, the handler runs.
        VECTOR_PUSH(&child->callers, child->traced.registers.rip);
        assert_int_equal(traced_program_step(&child->traced, stop), SIGTRAP);
        child->handling_signal = true;
        instruction = CALL;
    }
    if (instruction == CALL) VECTOR_PUSH(&child->callers, read_word(child, child->traced.registers.rsp));
    if (instruction == RETURN || leaves_handler) {
        assert_true(child->callers.count &&
                    child->callers.items[--child->callers.count] == child->traced.registers.rip);
    }
    if (leaves_handler) child->handling_signal = false;
    if (instruction == SYSTEM_CALL) process_code_refresh(&child->traced.code);
    return true;
}

static void every_instruction_has_its_true_stack(void **program) {
    struct child child = {.traced = traced_program_start((char *[]){*program, NULL})};
    do check(&child);
    while (advance(&child));
    print_message("%zu instructions in PLTs, %zu in the vDSO, %zu in a signal handler\n", child.in_plt,
                  child.in_vdso, child.in_handler);
    assert_int_equal(child.wrong, 0);
    assert_true(child.in_plt && child.in_vdso && child.in_handler);
    VECTOR_FREE(&child.callers);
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
