// Forks 40 children in a row, with the cycle counter off, so that many are born at one reading of the clock.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) return 77;
    for (int code = 0; code < 40; code++)
        if (fork() == 0) _exit(code);
    while (wait(NULL) > 0) continue;
    return 0;
}
