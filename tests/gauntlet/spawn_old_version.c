// Was linked against the posix_spawn of glibc before 2.15, which runs a file without "#!" in the shell.
// expect: child_work
// not-as: static musl - only glibc's shared library has old versions of functions
#include "burn.h"
#include <spawn.h>

__asm__(".symver posix_spawn, posix_spawn@GLIBC_2.2.5");

WORK(child_work)

int main(int argc, char **argv) {
    if (argc > 1) return child_work(NULL) ? 1 : 7;
    int script = open("script", O_WRONLY | O_CREAT, 0755);
    CHECK(dprintf(script, "%s child\n", argv[0]) > 0 && close(script) == 0);
    pid_t child;
    CHECK(posix_spawn(&child, "./script", NULL, NULL, (char *[]){"./script", NULL}, environ) == 0);
    CHECK(wait_for(child) == 7);
    say("ok");
}
