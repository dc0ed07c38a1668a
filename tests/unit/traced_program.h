// A child under ptrace, whose stack is unwound twice: as the product does, and with libunwind at every frame.
#ifndef TICKPROF_TESTS_TRACED_PROGRAM_H
#define TICKPROF_TESTS_TRACED_PROGRAM_H

#include "code/unwind/rule_cache.h"
#include "code/unwind/unwind.h"
#include "process_code.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

enum { COPIED_BYTES = 65536, FAULTS_SHOWN = 10 };

struct traced_program {
    struct process_code code;
    int memory;
    bool has_exited;
    struct user_regs_struct registers;
    struct unwinder *unwinder, *libunwind_only;
    struct rule_cache rules;
    size_t samples, complete_samples, frames, frames_not_plain, disagreements;
};

// Returns the signal that stopped the child, or zero at its exit.
static inline int traced_program_wait(struct traced_program *traced) {
    int status, pid = traced->code.pid;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    traced->has_exited = status == 0;
    if (traced->has_exited) return 0;
    assert_true(WIFSTOPPED(status));
    assert_int_equal(ptrace(PTRACE_GETREGS, pid, NULL, &traced->registers), 0);
    return WSTOPSIG(status);
}

static inline int traced_program_step(struct traced_program *traced, long signal_number) {
    assert_int_equal(ptrace(PTRACE_SINGLESTEP, traced->code.pid, NULL, signal_number), 0);
    return traced_program_wait(traced);
}

// Stops it at its first instruction. Its output is discarded.
static inline struct traced_program traced_program_start(char *const *command) {
    int pid = fork();
    if (pid == 0) {
        if (dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO) >= 0 &&
            ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvpe(command[0], command, (char *[]){NULL});
        _exit(1);
    }
    struct traced_program traced = {
        .code.pid = pid, .unwinder = unwinder_create(), .libunwind_only = unwinder_create_libunwind_only()};
    assert_int_equal(traced_program_wait(&traced), SIGTRAP);
    assert_int_equal(ptrace(PTRACE_SETOPTIONS, pid, NULL, (long)PTRACE_O_EXITKILL), 0);
    char *path = memory_format("/proc/%d/mem", pid);
    traced.memory = open(path, O_RDONLY);
    traced.code = process_code_open(pid);
    free(path);
    return traced;
}

static inline bool stacks_agree(const struct unwound_stack *left, const struct unwound_stack *right) {
    if (left->end != right->end || left->missing_address != right->missing_address ||
        left->frames.count != right->frames.count)
        return false;
    for (size_t i = 0; i < left->frames.count; i++) {
        const struct unwound_frame *one = &left->frames.items[i], *other = &right->frames.items[i];
        if (one->address != other->address || one->stack_pointer != other->stack_pointer) return false;
    }
    return true;
}

static inline const struct unwound_stack *traced_program_compare(struct traced_program *traced,
                                                                 const struct snapshot *snapshot) {
    const struct unwound_stack *stack = unwinder_walk(traced->unwinder, traced->code.space, snapshot);
    const struct unwound_stack *other = unwinder_walk(traced->libunwind_only, traced->code.space, snapshot);
    if (!stacks_agree(stack, other) && ++traced->disagreements <= FAULTS_SHOWN)
        print_error("in %s: %zu frames and end %d, but by libunwind %zu and %d\n",
                    process_code_name(&traced->code, traced->registers.rip), stack->frames.count, stack->end,
                    other->frames.count, other->end);
    return stack;
}

static inline void traced_program_count(struct traced_program *traced, const struct unwound_stack *stack) {
    traced->samples++;
    traced->complete_samples += stack->end == UNWIND_COMPLETE;
    traced->frames += stack->frames.count;
    VECTOR_EACH (frame, &stack->frames) {
        if (!frame->mapping) continue;
        const struct rule *rule = rule_cache_find(&traced->rules, frame->mapping->image,
                                                  frame->address - frame->mapping->bias, true);
        traced->frames_not_plain += rule->row != NULL;
    }
}

// Takes a sample of the stopped child. The two must also agree on it when only a part of the stack is copied.
static inline const struct unwound_stack *traced_program_unwind(struct traced_program *traced) {
    static uint8_t bytes[COPIED_BYTES];
    const struct user_regs_struct *now = &traced->registers;
    uint64_t registers[] = {now->rax, now->rdx, now->rcx, now->rbx, now->rsi, now->rdi,
                            now->rbp, now->rsp, now->r8,  now->r9,  now->r10, now->r11,
                            now->r12, now->r13, now->r14, now->r15, now->rip};
    uint64_t address = now->rsp - ARCH_RED_ZONE_BYTES;
    ssize_t size = pread(traced->memory, bytes, sizeof bytes, (off_t)address);
    assert_true(size > 0);
    struct stack_window whole = {address, (uint64_t)size, bytes};
    struct stack_window part = {address, traced->samples * 8 * 37 % whole.size, bytes};
    traced_program_compare(traced, &(struct snapshot){1, registers, &part, 1, false});
    const struct unwound_stack *stack =
        traced_program_compare(traced, &(struct snapshot){1, registers, &whole, 1, false});
    traced_program_count(traced, stack);
    return stack;
}

// Ends the child, and fails the test if the two ever disagreed.
static inline void traced_program_finish(struct traced_program *traced) {
    if (!traced->has_exited) {
        kill(traced->code.pid, SIGKILL);
        waitpid(traced->code.pid, NULL, 0);
    }
    close(traced->memory);
    rule_cache_free(&traced->rules);
    unwinder_free(traced->unwinder);
    unwinder_free(traced->libunwind_only);
    process_code_close(&traced->code);
    print_message("%zu samples compared, %zu complete; %zu frames, %zu not plain\n", traced->samples,
                  traced->complete_samples, traced->frames, traced->frames_not_plain);
    assert_int_equal(traced->disagreements, 0);
}

#endif
