// Stays in a handler of SIGUSR1 until the file "stop" exists, and then checks its signal stack.
#include "burn.h"

#include <signal.h>

static void wait_for_stop(int signal) {
    (void)signal;
    CHECK(write(STDOUT_FILENO, "handling\n", 9) == 9);
    while (access("stop", F_OK) != 0) usleep(1000);
}

int main(void) {
    static char memory[65536];
    stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory};
    CHECK(sigaltstack(&stack, NULL) == 0 && signal(SIGUSR1, wait_for_stop) != SIG_ERR);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    pause();
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == memory);
}
