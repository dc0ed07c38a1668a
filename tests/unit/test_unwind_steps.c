// Single-steps a child from its first instruction to its last. The true stack is kept from the calls and
// returns that it executes, without any unwind data.
#include "code/unwind/unwind.h"
#include "process_code.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { RED_ZONE_BYTES = 128, COPIED_BYTES = 32768, FAULTS_SHOWN = 10 };
enum instruction { OTHER, CALL, RETURN, SYSTEM_CALL };

struct child {
    struct process_code code;
    int memory;
    struct user_regs_struct registers;
    VECTOR(uint64_t) callers; // Where each will resume; outermost first.
    size_t steps, wrong, in_plt, in_vdso, in_handler;
    bool handling_signal;
};

static uint64_t read_word(const struct child *child, uint64_t address) {
    uint64_t word = 0;
    assert_true(pread(child->memory, &word, sizeof word, (off_t)address) > 0);
    return word;
}

static enum instruction next_instruction(const struct child *child) {
    uint64_t code = read_word(child, child->registers.rip);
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
    return stack->frames.items[0].address == child->registers.rip;
}

static void check(struct child *child, struct unwinder *unwinder) {
    static uint8_t bytes[COPIED_BYTES];
    const struct user_regs_struct *now = &child->registers;
    uint64_t registers[] = {now->rax, now->rdx, now->rcx, now->rbx, now->rsi, now->rdi,
                            now->rbp, now->rsp, now->r8,  now->r9,  now->r10, now->r11,
                            now->r12, now->r13, now->r14, now->r15, now->rip};
    struct stack_window window = {now->rsp - RED_ZONE_BYTES, 0, bytes};
    ssize_t size = pread(child->memory, bytes, sizeof bytes, (off_t)window.address);
    assert_true(size > 0);
    window.size = (uint64_t)size;
    const struct unwound_stack *stack =
        unwinder_walk(unwinder, child->code.space, &(struct snapshot){1, registers, &window, 1, false});

    const struct mapping *leaf = stack->frames.items[0].mapping;
    assert_non_null(leaf);
    child->steps++;
    child->in_plt += strstr(process_code_name(&child->code, now->rip), "@plt") != NULL;
    child->in_vdso += strcmp(image_path(leaf->image), "[vdso]") == 0;
    child->in_handler += child->handling_signal;
    if (is_true_stack(child, stack) || ++child->wrong > FAULTS_SHOWN) return;
    print_error("%s+0x%llx (%s): %zu frames for %zu, end %d\n", image_path(leaf->image),
                now->rip - leaf->bias, process_code_name(&child->code, now->rip), stack->frames.count,
                child->callers.count + 1, stack->end);
}

// Returns the signal that stopped the child, or zero at its exit.
static int step(struct child *child, long signal_number) {
    int status, pid = child->code.pid;
    assert_int_equal(ptrace(PTRACE_SINGLESTEP, pid, NULL, signal_number), 0);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    if (status == 0) return 0;
    assert_true(WIFSTOPPED(status));
    assert_int_equal(ptrace(PTRACE_GETREGS, pid, NULL, &child->registers), 0);
    return WSTOPSIG(status);
}

static bool advance(struct child *child) {
    enum instruction instruction = next_instruction(child);
    bool leaves_handler = instruction == SYSTEM_CALL && child->registers.rax == SYS_rt_sigreturn;
    int stop = step(child, 0);
    if (!stop) return false;
    if (stop != SIGTRAP) { // Instead of the instruction, the handler runs.
        VECTOR_PUSH(&child->callers, child->registers.rip);
        assert_int_equal(step(child, stop), SIGTRAP);
        child->handling_signal = true;
        instruction = CALL;
    }
    if (instruction == CALL) VECTOR_PUSH(&child->callers, read_word(child, child->registers.rsp));
    if (instruction == RETURN || leaves_handler) {
        assert_true(child->callers.count &&
                    child->callers.items[--child->callers.count] == child->registers.rip);
    }
    if (leaves_handler) child->handling_signal = false;
    if (instruction == SYSTEM_CALL) process_code_refresh(&child->code);
    return true;
}

static struct child start(const char *program) {
    int status, pid = fork();
    if (pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0) execle(program, program, NULL, (char *[]){NULL});
        _exit(1);
    }
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_true(WIFSTOPPED(status));
    assert_int_equal(ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)PTRACE_O_EXITKILL), 0);
    char *path = memory_format("/proc/%d/mem", pid);
    struct child child = {.code = process_code_open(pid), .memory = open(path, O_RDONLY)};
    free(path);
    assert_int_equal(ptrace(PTRACE_GETREGS, pid, NULL, &child.registers), 0);
    return child;
}

static void every_instruction_has_its_true_stack(void **program) {
    struct child child = start(*program);
    struct unwinder *unwinder = unwinder_create();
    do check(&child, unwinder);
    while (advance(&child));
    print_message("%zu instructions: %zu in PLTs, %zu in the vDSO, %zu in a signal handler\n", child.steps,
                  child.in_plt, child.in_vdso, child.in_handler);
    assert_int_equal(child.wrong, 0);
    assert_true(child.in_plt && child.in_vdso && child.in_handler);
    unwinder_free(unwinder);
    close(child.memory);
    VECTOR_FREE(&child.callers);
    process_code_close(&child.code);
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
