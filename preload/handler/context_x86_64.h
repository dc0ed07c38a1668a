// What sampling needs to know of the CPU and its signal frames.
#ifndef TICKPROF_HANDLER_CONTEXT_X86_64_H
#define TICKPROF_HANDLER_CONTEXT_X86_64_H

#include "handler/state.h"

#include <ucontext.h>

enum {
    CONTEXT_RED_ZONE = 128, // Bytes below the stack pointer that code may use.
    CONTEXT_ALIGNMENT = 16, // Of the ucontext_t in a signal frame.
    CONTEXT_REGISTERS_ALIGNMENT = 64,
    CONTEXT_MAX_FRAME = 16384, // A signal frame with every register set.
    CONTEXT_WIRE_SP = 7,       // Among a sample's registers.
    CONTEXT_WIRE_PC = 16,
};

static inline uintptr_t context_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

// Where the thread was returning from a system call.
static inline long context_call_result(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RAX];
}

// Of a frame that the kernel made: where its handler returns to.
static inline void **context_restorer(ucontext_t *context) { return (void **)context - 1; }

static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers) {
    static const uint8_t dwarf_order[WIRE_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t index = 0; index < WIRE_REGISTER_COUNT; index++)
        registers[index] = (uint64_t)context->uc_mcontext.gregs[dwarf_order[index]];
}

// Notes those of the caller's own registers that unwinding needs.
static inline __attribute__((always_inline)) void context_capture(greg_t *registers) {
    __asm__ volatile("mov %%rbx, %c[rbx](%0); mov %%rbp, %c[rbp](%0); mov %%rsp, %c[rsp](%0);"
                     "mov %%r12, %c[r12](%0); mov %%r13, %c[r13](%0); mov %%r14, %c[r14](%0);"
                     "mov %%r15, %c[r15](%0); lea 0(%%rip), %%rax; mov %%rax, %c[rip](%0)"
                     :
                     : "D"(registers), [rbx] "i"(8 * REG_RBX), [rbp] "i"(8 * REG_RBP), [rsp] "i"(8 * REG_RSP),
                       [r12] "i"(8 * REG_R12), [r13] "i"(8 * REG_R13), [r14] "i"(8 * REG_R14),
                       [r15] "i"(8 * REG_R15), [rip] "i"(8 * REG_RIP)
                     : "rax", "memory");
}

// Whether the kernel left the interrupted stack for a signal stack to make this frame.
static inline bool context_switched_stacks(const ucontext_t *context) {
    struct range signal_stack = range_of_stack(&context->uc_stack);
    return range_holds(signal_stack, (uintptr_t)context) &&
           !range_holds(signal_stack, context_stack_pointer(context));
}

// Calls a function on the stack that ends at `top`, which is aligned. Only with every signal blocked: the
// kernel would take the signal stack for unused.
static inline size_t context_call_on_stack(void *top, size_t (*function)(const ucontext_t *, void *, size_t),
                                           const ucontext_t *context, void *buffer, size_t size) {
    size_t result;
    __asm__ volatile("mov %%rsp, %%rbx; mov %[top], %%rsp; call *%%rax; mov %%rbx, %%rsp"
                     : "=a"(result), "+D"(context), "+S"(buffer), "+d"(size), [top] "+c"(top)
                     : "a"(function)
                     : "rbx", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                       "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
                       "memory", "cc");
    return result;
}

// The room that a frame at the end of a signal stack needs elsewhere.
static inline size_t context_frame_size(const ucontext_t *context) {
    return range_of_stack(&context->uc_stack).end - ((uintptr_t)context - sizeof(void *)) +
           CONTEXT_REGISTERS_ALIGNMENT;
}

// Copies such a frame to just below `top`, and returns its context there. Its registers keep their alignment.
static inline ucontext_t *context_move_frame(ucontext_t *context, uintptr_t top) {
    uintptr_t start = (uintptr_t)context_restorer(context), end = range_of_stack(&context->uc_stack).end;
    uintptr_t shift = (top - end) & -(uintptr_t)CONTEXT_REGISTERS_ALIGNMENT;
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)context->uc_mcontext.fpregs + shift);
    bytes_copy((void *)(start + shift), (const void *)start, end - start);
    return (ucontext_t *)((uintptr_t)context + shift);
}

static inline void *context_moved_info(siginfo_t *info, const ucontext_t *context, const ucontext_t *moved) {
    return (void *)((uintptr_t)info + ((uintptr_t)moved - (uintptr_t)context));
}

// Enters a handler on the frame of `context` as the kernel would, having set the mask unless that is NULL.
__attribute__((noreturn, visibility("hidden"))) void
context_enter(int signal, void *info, ucontext_t *context, void *handler, const uint64_t *mask);

#endif
