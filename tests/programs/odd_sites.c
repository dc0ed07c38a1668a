// Until the file "stop" exists, works and checks that it has no signal stack. Two of its system calls load
// their number in the last byte of a cache line, as one does somewhere in a third of all builds of libc.
#include "burn.h"

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

#define TEXT(number) #number
#define CALL_AT_LINE_END(name, before, size, number)                                                         \
    __asm__(".text; .balign 64; .fill 63 - " #size ", 1, 0xcc;" #name ": .cfi_startproc;" before             \
            "; mov $" TEXT(number) ", %eax; syscall; ret; .cfi_endproc")

CALL_AT_LINE_END(unmap, "", 0, SYS_munmap);
CALL_AT_LINE_END(swap_action, "mov $8, %r10d", 6, SYS_rt_sigaction);

long swap_action(int signal, const uintptr_t action[4], uintptr_t old[4]);

static void on_signal(int signal) { (void)signal; }

NOINLINE static void work(void) { SPIN(200000); }

int main(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    while (access("stop", F_OK) != 0) {
        stack_t stack;
        uintptr_t action[4] = {0};
        work();
        CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
        CHECK(swap_action(SIGUSR1, NULL, action) == 0 && action[0] == (uintptr_t)on_signal);
    }
}
