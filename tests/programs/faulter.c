// Until the file "stop" exists, reads a null pointer and traps, and checks where its handlers find that.
// HotSpot and Go turn such a fault into an exception, and die if it comes from anywhere else.
#include "burn.h"

#include <signal.h>

extern const char faulting[], after_fault[], after_trap[];

static void on_fault(int signal, siginfo_t *info, void *context) {
    greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    CHECK(signal == SIGSEGV && !info->si_addr && *pc == (greg_t)faulting);
    *pc = (greg_t)after_fault;
}

static void on_trap(int signal, siginfo_t *info, void *context) {
    CHECK(signal == info->si_signo &&
          ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] == (greg_t)after_trap);
}

int main(void) {
    CHECK(sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL) ==
          0);
    CHECK(sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL) ==
          0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    for (unsigned round = 0; round % 1000 || access("stop", F_OK) != 0; round++)
        __asm__ volatile("faulting: mov 0, %%eax; after_fault: int3; after_trap:" : : : "rax");
}
