// Asks which functions libc has, old and new, and compares the addresses that it gets in several ways.
// expect: probing_work
// not-as: static - dlsym does not find the functions of a static program
#include "burn.h"
#include <dlfcn.h>

WORK(probing_work)

static void *const stored = (void *)sigaction;

int main(void) {
    static const char *const names[] = {"epoll_pwait2", "pidfd_spawn", "pidfd_spawnp", "execveat", "_Fork"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        printf("%s %d\n", names[index], dlsym(RTLD_DEFAULT, names[index]) != NULL);
    int (*wait2)(int, void *, int, void *, void *) = dlsym(RTLD_DEFAULT, "epoll_pwait2");
    CHECK(!wait2 || wait2(-1, &wait2, 1, NULL, NULL) == -1);

    void *libc = dlopen("libc.so.6", RTLD_NOW);
    CHECK(dlsym(RTLD_DEFAULT, "sigaction") == (void *)sigaction && dlsym(RTLD_NEXT, "sigaction") == stored);
    CHECK(dlsym(libc, "sigaction") == stored && dlvsym(libc, "sigaction", "GLIBC_2.2.5") == stored);
    CHECK(dlsym(libc, "mmap64") == (void *)mmap);
    probing_work(NULL);
    say("ok");
}
