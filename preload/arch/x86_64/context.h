// See arch/context.h.
#ifndef TICKPROF_ARCH_X86_64_CONTEXT_H
#define TICKPROF_ARCH_X86_64_CONTEXT_H

#include "common/bare/bytes.h"
#include "common/bare/range.h"
#include "common/bare/sys.h"

#include <ucontext.h>

enum {
    CONTEXT_MIN_SIGNAL_STACK = 2048,
    CONTEXT_ALIGNMENT = 16, // Of the ucontext_t in a signal frame.
    CONTEXT_REGISTERS_ALIGNMENT = 64,
    CONTEXT_MAX_FRAME = 16384, // A signal frame with every register set.
};

static inline uintptr_t context_stack_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t context_frame_pointer(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_RBP];
}

static inline long context_call_result(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RAX];
}

// A system call leaves its return address in rcx, and one that is to be made again is set back by its size.
// A fault sets the resume flag.
static inline enum context_entry context_entry(const ucontext_t *context) {
    enum { SYSCALL_BYTES = 2, RESUME_FLAG = 1 << 16 };
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t distance = (uint64_t)registers[REG_RCX] - (uint64_t)registers[REG_RIP];
    if (registers[REG_EFL] & RESUME_FLAG) return CONTEXT_BY_FAULT;
    return distance == 0 || distance == SYSCALL_BYTES ? CONTEXT_BY_CALL : CONTEXT_BY_OTHER;
}

static inline size_t context_index_of(size_t dwarf_number) {
    static const uint8_t dwarf_order[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return dwarf_order[dwarf_number];
}

static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers) {
    for (size_t index = 0; index < ARCH_REGISTER_COUNT; index++)
        registers[index] = (uint64_t)context->uc_mcontext.gregs[context_index_of(index)];
}

static inline void context_set_register(ucontext_t *context, size_t number, uint64_t value) {
    context->uc_mcontext.gregs[context_index_of(number)] = (greg_t)value;
}

static inline uintptr_t context_goroutine(const ucontext_t *context) {
    return (uintptr_t)context->uc_mcontext.gregs[REG_R14];
}

// Each goes to the word with its DWARF number.
static inline __attribute__((always_inline)) void context_capture_registers(uint64_t *registers) {
    __asm__ volatile("mov %%rbx, 8*3(%0); mov %%rbp, 8*6(%0); mov %%rsp, 8*7(%0);"
                     "mov %%r12, 8*12(%0); mov %%r13, 8*13(%0); mov %%r14, 8*14(%0); mov %%r15, 8*15(%0);"
                     "lea 0(%%rip), %%rax; mov %%rax, 8*16(%0)"
                     :
                     : "D"(registers)
                     : "rax", "memory");
}

#ifdef __SSE__
#define CONTEXT_VECTOR_REGISTERS                                                                             \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",        \
        "xmm12", "xmm13", "xmm14", "xmm15",
#else
#define CONTEXT_VECTOR_REGISTERS
#endif

static inline void context_call_on_stack(void *top, void (*function)(void *), void *argument) {
    __asm__ volatile("mov %%rsp, %%rbx; mov %[top], %%rsp; call *%%rax; mov %%rbx, %%rsp"
                     : "+a"(function), "+D"(argument), [top] "+c"(top)
                     :
                     : "rbx", "rdx", "rsi", "r8", "r9", "r10", "r11", CONTEXT_VECTOR_REGISTERS "memory",
                       "cc");
}

static inline void context_replace_signal_stack(const stack_t *stack) {
    long number = SYS_sigaltstack;
    if (sys_is_refused(number)) return;
    __asm__ volatile("mov %%rsp, %%rbx; xor %%esp, %%esp; syscall; mov %%rbx, %%rsp"
                     : "+a"(number)
                     : "D"(stack), "S"(NULL)
                     : "rbx", "rcx", "r11", "memory", "cc");
}

// The kernel puts the first frame at the end of a signal stack, and its context names that stack.
static inline const ucontext_t *context_find_first(const stack_t *signal_stack, uintptr_t pointer) {
    uintptr_t end = range_of_stack(signal_stack).end;
    uintptr_t address = (end - offsetof(ucontext_t, uc_sigmask)) & -(uintptr_t)CONTEXT_ALIGNMENT;
    for (; address >= pointer && end - address < CONTEXT_MAX_FRAME; address -= CONTEXT_ALIGNMENT) {
        const ucontext_t *context = (const ucontext_t *)address;
        if (context->uc_stack.ss_sp == signal_stack->ss_sp &&
            context->uc_stack.ss_size == signal_stack->ss_size && !context->uc_link)
            return context;
    }
    return NULL;
}

// A frame begins with the address that its handler returns to.
static inline void **context_restorer(ucontext_t *context) { return (void **)context - 1; }

static inline size_t context_frame_size(const ucontext_t *context) {
    return range_of_stack(&context->uc_stack).end - ((uintptr_t)context - sizeof(void *)) +
           CONTEXT_REGISTERS_ALIGNMENT;
}

// The floating-point registers keep their alignment.
static inline ucontext_t *context_move_frame(ucontext_t *context, uintptr_t top) {
    uintptr_t start = (uintptr_t)context_restorer(context), end = range_of_stack(&context->uc_stack).end;
    uintptr_t shift = (top - end) & -(uintptr_t)CONTEXT_REGISTERS_ALIGNMENT;
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)context->uc_mcontext.fpregs + shift);
    bytes_copy((void *)(start + shift), (const void *)start, end - start);
    return (ucontext_t *)((uintptr_t)context + shift);
}

// The kernel gives a frame without floating-point registers fresh ones, as it does a handler.
static inline __attribute__((noreturn)) void context_enter_at_once(int signal, void *info,
                                                                   ucontext_t *context, void *handler,
                                                                   uint64_t mask, ucontext_t *spare) {
    enum { TRAP_AND_DIRECTION = 1 << 8 | 1 << 10, FIRST_X87_CONTROL = 0x37f, FIRST_SSE_CONTROL = 0x1f80 };
    ucontext_t entry = {.uc_flags = context->uc_flags, .uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE};
    greg_t *registers = entry.uc_mcontext.gregs;
    SYS(sigaltstack, NULL, &entry.uc_stack);
    bytes_copy(registers, context->uc_mcontext.gregs, sizeof(gregset_t));
    bytes_copy(&entry.uc_sigmask, &mask, sizeof mask);
    fpregset_t floats = entry.uc_mcontext.fpregs = spare ? spare->uc_mcontext.fpregs : NULL;
    if (floats)
        floats->cwd = FIRST_X87_CONTROL, floats->mxcsr = FIRST_SSE_CONTROL, floats->swd = floats->ftw = 0;
    registers[REG_RDI] = signal;
    registers[REG_RSI] = (greg_t)info;
    registers[REG_RDX] = (greg_t)context;
    registers[REG_RAX] = 0;
    registers[REG_RSP] = (greg_t)context_restorer(context);
    registers[REG_RIP] = (greg_t)handler;
    registers[REG_EFL] &= ~TRAP_AND_DIRECTION;
    __asm__ volatile("mov %0, %%rsp; syscall" : : "r"(&entry), "a"(SYS_rt_sigreturn) : "memory");
    __builtin_unreachable();
}

// In relay_stub.S.
__attribute__((visibility("hidden"))) void relay_restorer(void);
extern __attribute__((visibility("hidden"))) void (*_Atomic relay_restorer_callback)(ucontext_t *);

static inline void context_intercept_return(ucontext_t *context, void (*on_return)(ucontext_t *)) {
    if (!relay_restorer_callback) relay_restorer_callback = on_return;
    *context_restorer(context) = (void *)relay_restorer;
}

#endif
