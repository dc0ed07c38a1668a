// Many children exec just as a tick is due. One that stayed pending would kill the new program.
// expect: child_work
#include "burn.h"

NOINLINE void child_work(int round) { SPIN(round * 200000L); }

int main(int argc, char **argv) {
    if (argc > 1) return 0;
    for (int round = 0; round < 30; round++) {
        pid_t child = fork();
        if (child == 0) {
            child_work(round);
            _exit(execl(argv[0], argv[0], "child", NULL));
        }
        CHECK(wait_for(child) == 0);
    }
    say("ok");
}
