// coarse_workers USER: forks 100 children in turn, each of which forbids the precise clock and becomes USER.
#include "burn.h"

#include <sys/prctl.h>

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (int round = 0; round < 100; round++) {
        pid_t child = fork();
        if (!child) _exit(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0 ? 77 : setuid((uid_t)number(argv[1])));
        int code = wait_for(child);
        if (code) return code;
    }
    return 0;
}
