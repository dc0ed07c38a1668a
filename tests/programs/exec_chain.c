// exec_chain: computes for a moment and then execs itself, for ever, by a call that no hook can find.
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argc;
    for (volatile int step = 0; step < 1000000; step++) continue;
    volatile long number = SYS_execve;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(argv[0]), "S"(argv), "d"(environ)
                     : "rcx", "r11", "memory");
    return (int)-result;
}
