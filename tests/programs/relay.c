// relay MS [COMMAND...]: computes in `work`, runs COMMAND as a child, and exits with its status plus one.
// With -DPAST_LIBC no function of libc's makes or starts the child.
#include "burn.h"

#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>

NOINLINE static void work(long ms) { BURN(ms); }

#ifdef PAST_LIBC
static long call(long number, long first, void *second, void *third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

static pid_t start(char **command) {
    long child = call(SYS_clone, SIGCHLD, NULL, NULL);
    if (child == 0) CHECK(call(SYS_execve, (long)*command, command, environ) == 0);
    return (pid_t)child;
}
#else
static pid_t start(char **command) {
    pid_t child;
    CHECK(posix_spawn(&child, *command, NULL, NULL, command, environ) == 0);
    return child;
}
#endif

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    work(number(argv[1]));
    return argc > 2 ? wait_for(start(argv + 2)) + 1 : 1;
}
