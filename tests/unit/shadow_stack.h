// The true stack of a single-stepped thread, kept from the calls and returns that it executes.
#ifndef TICKPROF_TESTS_SHADOW_STACK_H
#define TICKPROF_TESTS_SHADOW_STACK_H

#include "traced_program.h"

#include <sys/syscall.h>

enum stepped_instruction { OTHER, CALL, RETURN, INDIRECT_JUMP, SYSTEM_CALL };

struct caller {
    uint64_t pc, stack_pointer; // With which it will resume.
};

struct shadow_stack {
    VECTOR(struct caller) callers; // Outermost first.
    bool handling_signal;
    int new_thread; // The last that it has started, if the tracer has set PTRACE_O_TRACECLONE.
};

static inline uint64_t read_word(const struct traced_program *traced, uint64_t address) {
    uint64_t word = 0;
    assert_true(pread(traced->memory, &word, sizeof word, (off_t)address) > 0);
    return word;
}

static inline enum stepped_instruction next_instruction(const struct traced_program *traced) {
    uint64_t code = read_word(traced, traced->registers.rip);
    while ((code & 0xf0) == 0x40 || ((uint8_t)code && strchr("\x3e\x66\x67\xf2\xf3", (uint8_t)code)))
        code >>= 8;
    if ((code & 0xff) == 0xe8 || (code & 0x38ff) == 0x10ff) return CALL;
    if ((code & 0x38ff) == 0x20ff) return INDIRECT_JUMP;
    if ((code & 0xff) == 0xc3) return RETURN;
    return (code & 0xffff) == 0x050f ? SYSTEM_CALL : OTHER;
}

// Whether each frame that was found is true, and none is missing if the stack claims to be complete.
static inline bool shadow_stack_agrees(const struct shadow_stack *shadow, const struct traced_program *traced,
                                       const struct unwound_stack *stack) {
    size_t depth = shadow->callers.count, found = stack->frames.count - 1;
    if (found > depth || (stack->end == UNWIND_COMPLETE && found < depth)) return false;
    for (size_t i = 1; i <= found; i++)
        if (shadow->callers.items[depth - i].pc - stack->frames.items[i].address > 1) return false;
    return stack->frames.items[0].address == traced->registers.rip;
}

// Executes one instruction. False once the thread has ended.
static inline bool shadow_stack_step(struct shadow_stack *shadow, struct traced_program *traced) {
    const struct user_regs_struct *now = &traced->registers;
    enum stepped_instruction instruction = next_instruction(traced);
    bool leaves_handler = instruction == SYSTEM_CALL && now->rax == SYS_rt_sigreturn;
    bool clones = instruction == SYSTEM_CALL && now->rax == SYS_clone;
    int stop = traced_program_step(traced, 0);
    if (!stop) return false;
    if (clones) { // The first stop was for the event.
        assert_int_equal(traced_program_step(traced, 0), SIGTRAP);
        shadow->new_thread = (int)now->rax;
    }
    if (stop != SIGTRAP) { // Instead of the instruction, the handler runs.
        VECTOR_PUSH(&shadow->callers, {now->rip, now->rsp});
        assert_int_equal(traced_program_step(traced, stop), SIGTRAP);
        shadow->handling_signal = true;
        instruction = CALL;
    }
    if (instruction == CALL)
        VECTOR_PUSH(&shadow->callers, {read_word(traced, now->rsp), now->rsp + sizeof(uint64_t)});
    if (instruction == RETURN || leaves_handler)
        assert_true(shadow->callers.count && shadow->callers.items[--shadow->callers.count].pc == now->rip);
    // longjmp, and musl's loader when it starts the program, abandon frames.
    while (instruction == INDIRECT_JUMP && shadow->callers.count &&
           shadow->callers.items[shadow->callers.count - 1].stack_pointer <= now->rsp)
        shadow->callers.count--;
    if (leaves_handler) shadow->handling_signal = false;
    if (instruction == SYSTEM_CALL) process_code_refresh(&traced->code);
    return true;
}

#endif
