// Starts children with the functions of glibc 2.39 that return a pidfd.
// expect: by_path_work by_search_work
// not-as: static musl - it finds a function of glibc with dlsym
#include "burn.h"
#include <dlfcn.h>
#include <spawn.h>

WORK(by_path_work)
WORK(by_search_work)

static void spawn(const char *function, char *program) {
    __typeof__(&posix_spawn) start = dlsym(RTLD_DEFAULT, function);
    require(start != NULL, "pidfd_spawn");
    int pidfd;
    siginfo_t ending;
    CHECK(start(&pidfd, program, NULL, NULL, (char *[]){program, (char *)function, NULL}, environ) == 0);
    CHECK(waitid(P_PIDFD, (id_t)pidfd, &ending, WEXITED) == 0 && ending.si_status == 7);
}

int main(int argc, char **argv) {
    if (argc > 1) return (strcmp(argv[1], "pidfd_spawn") ? by_search_work : by_path_work)(NULL) ? 1 : 7;
    spawn("pidfd_spawn", argv[0]);
    CHECK(setenv("PATH", "/nowhere:.", 1) == 0);
    spawn("pidfd_spawnp", "spawn_pidfd");
    say("ok");
}
