// Handlers with SA_ONSTACK get the stack, context, mask and order that the kernel promises.
// build: -D_FORTIFY_SOURCE=2
// expect: handler_work
#include "burn.h"
#include <setjmp.h>
#include <ucontext.h>

#ifdef __GLIBC__
#include <execinfo.h>
#else
#define backtrace(frames, size) ((void)(frames), 0)
#endif

enum { SIZE = 64 * 1024 };

WORK(handler_work)

static char *stack;
static sigjmp_buf back;

static int is_on_stack(const void *address) { return (size_t)((const char *)address - stack) < SIZE; }

static void describe(int number, siginfo_t *info, void *context) {
    stack_t now, *saved = &((ucontext_t *)context)->uc_stack;
    void *frames[32];
    CHECK(sigaltstack(NULL, &now) == 0 && info->si_signo == number);
    printf("signal %d: on %d %d %d, flags %x, saved %d, blocked %d%d%d, frames %d\n", number,
           is_on_stack(&now), is_on_stack(info), is_on_stack(context), now.ss_flags, saved->ss_sp == stack,
           is_blocked(SIGUSR1), is_blocked(SIGUSR2), is_blocked(SIGHUP), backtrace(frames, 32) > 3);
    if (now.ss_flags == SS_ONSTACK) CHECK(sigaltstack(saved, NULL) == -1 && errno == EPERM);
}

static void describe_on(int number, int flags, int blocked) {
    struct sigaction action = {.sa_sigaction = describe, .sa_flags = SA_SIGINFO | flags}, seen;
    if (blocked) action.sa_mask = only(blocked);
    CHECK(sigaction(number, &action, NULL) == 0 && sigaction(number, NULL, &seen) == 0);
    CHECK(seen.sa_sigaction == describe && first_signals(&seen.sa_mask) == first_signals(&action.sa_mask));
}

static void replace_registers(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext,
               replacement = {.fpregs = registers->fpregs};
    memcpy(replacement.gregs, registers->gregs, sizeof replacement.gregs);
    *registers = replacement;
}

static void jump_out(int number) {
    handler_work(NULL);
    siglongjmp(back, number);
}

NOINLINE void jump_from_above(void) {
    handle(SIGUSR1, jump_out, SA_ONSTACK);
    if (!sigsetjmp(back, 1)) CHECK(raise(SIGUSR1) != 0);
}

int main(void) {
    char local[SIZE];
    void *frame;
    backtrace(&frame, 1); // Loads the unwinder.
    use_signal_stack(stack = local, SIZE);
    describe_on(SIGUSR1, SA_ONSTACK, SIGHUP);
    describe_on(SIGUSR2, SA_ONSTACK | SA_NODEFER, 0);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0);

    sigset_t both = only(SIGUSR1), during = only(SIGHUP);
    CHECK(sigaddset(&both, SIGUSR2) == 0 && sigprocmask(SIG_BLOCK, &both, NULL) == 0);
    CHECK(raise(SIGUSR2) == 0 && sigsuspend(&during) == -1 && errno == EINTR);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0 && sigprocmask(SIG_UNBLOCK, &both, NULL) == 0);

    CHECK(sigprocmask(SIG_BLOCK, &both, NULL) == 0 && raise(SIGUSR2) == 0);
    CHECK(syscall(SYS_rt_sigsuspend, &during, 8) == -1 && sigprocmask(SIG_UNBLOCK, &both, NULL) == 0);

    struct sigaction once = {.sa_sigaction = replace_registers,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND};
    CHECK(sigaction(SIGUSR1, &once, NULL) == 0 && raise(SIGUSR1) == 0 &&
          sigaction(SIGUSR1, NULL, &once) == 0);
    CHECK(once.sa_handler == SIG_DFL && !sigismember(&once.sa_mask, SIGHUP));

    jump_from_above();
    use_signal_stack(stack = NULL, 0);
    say("ok");
}
