// The shell of system() gets the arguments that this libc gives it, also for a command like an option.
// expect: parent_work
#include "burn.h"

WORK(parent_work)

int main(void) {
    CHECK(system("tr '\\0' '|' </proc/$$/cmdline; echo") == 0);
    printf("%d\n", system("-x 2>/dev/null"));
    parent_work(NULL);
    say("ok");
}
