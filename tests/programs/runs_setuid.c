// runs_setuid PROGRAM: starts that setuid program over and over, until the file "stop" exists. As that
// program, it has no argument, and fails unless it has its privilege.
#include "burn.h"

int main(int argc, char **argv) {
    if (argc == 1) return geteuid() == getuid();
    dprintf(STDOUT_FILENO, "ready\n");
    for (long round = 0; access("stop", F_OK) != 0; round++) {
        pid_t child = fork();
        if (child == 0) {
            SPIN(round % 16 * 200000);
            CHECK(execl(argv[1], argv[1], NULL) == 0);
        }
        CHECK(wait_for(child) == 0);
    }
    return 0;
}
