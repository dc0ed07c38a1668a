// What the cases use and musl lacks. burn.h includes it.
#ifndef MUSL_H
#define MUSL_H

#include <stdarg.h>
#include <ucontext.h>

#define W_EXITCODE(status, number) ((status) << 8 | (number))
#define close_range(...) syscall(SYS_close_range, __VA_ARGS__)
#define dlvsym(library, name, version) dlsym(library, name)
#define execveat(...) syscall(SYS_execveat, __VA_ARGS__)
#define pkey_mprotect(address, size, protection, no_key) mprotect(address, size, protection)
#define tgkill(...) syscall(SYS_tgkill, __VA_ARGS__)

// As large as glibc's, for a case that needs more than musl's 128 KiB.
static inline void give_threads_large_stacks(void) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20);
    pthread_setattr_default_np(&attributes);
}

// musl declares the functions of <ucontext.h>, and leaves them to other libraries. These are enough for
// coroutines with at most one argument. A context that is not running has its registers on its stack.
#define getcontext get_context
#define makecontext make_context
#define swapcontext swap_context

static __attribute__((naked, noipa, unused)) void switch_stacks(greg_t *from, greg_t to) {
    __asm__(".irp name, rbp, rbx, r12, r13, r14, r15\n"
            "push %\\name; .cfi_adjust_cfa_offset 8; .cfi_rel_offset \\name, 0\n"
            ".endr\n"
            "mov %rsp, (%rdi); mov %rsi, %rsp\n"
            ".irp name, r15, r14, r13, r12, rbx, rbp\n"
            "pop %\\name; .cfi_adjust_cfa_offset -8; .cfi_restore \\name\n"
            ".endr\n"
            "ret");
}

static inline int get_context(ucontext_t *context) {
    return sigprocmask(SIG_BLOCK, NULL, &context->uc_sigmask);
}

static inline int swap_context(ucontext_t *from, const ucontext_t *to) {
    if (sigprocmask(SIG_SETMASK, &to->uc_sigmask, &from->uc_sigmask) != 0) return -1;
    switch_stacks(&from->uc_mcontext.gregs[REG_RSP], to->uc_mcontext.gregs[REG_RSP]);
    return 0;
}

static __attribute__((naked, noipa, unused)) void start_context(void) {
    __asm__(".cfi_undefined rip\n"
            "mov %r14, %rdi; call *%r15\n"
            "mov %r13, %rdi; mov %r12, %rsi; call *%rbx");
}

static inline void make_context(ucontext_t *context, void (*body)(void), int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    // As switch_stacks pops them: r15 to r12, rbx, rbp, and where to return.
    greg_t frame[] = {(greg_t)body,         count ? va_arg(arguments, int) : 0,
                      (greg_t)context,      (greg_t)context->uc_link,
                      (greg_t)swap_context, 0,
                      (greg_t)start_context};
    va_end(arguments);
    char *top = (char *)context->uc_stack.ss_sp + context->uc_stack.ss_size - 16;
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)memcpy(top - sizeof frame, frame, sizeof frame);
}

#endif
