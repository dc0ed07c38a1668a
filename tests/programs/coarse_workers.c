// coarse_workers USER children|all: forks 100 children in turn, each of which becomes USER. Either they
// forbid the precise clock, or the parent does for all.
#include "burn.h"

#include <string.h>
#include <sys/prctl.h>

int main(int argc, char **argv) {
    CHECK(argc == 3);
    if (strcmp(argv[2], "all") == 0 && prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) return 77;
    for (int round = 0; round < 100; round++) {
        pid_t child = fork();
        if (!child) _exit(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0 ? 77 : setuid((uid_t)number(argv[1])));
        int code = wait_for(child);
        if (code) return code;
    }
    return 0;
}
