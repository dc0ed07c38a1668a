// Signal calls answer a bad pointer with EFAULT.
// expect: after_work
#include "burn.h"

WORK(after_work)

int main(void) {
    void *bad = map_memory(4096);
    CHECK(munmap(bad, 4096) == 0);
    sigset_t set = only(SIGPROF);
    CHECK(sigprocmask(SIG_BLOCK, &set, bad) == -1 && errno == EFAULT && is_blocked(SIGPROF));
    CHECK(sigpending(bad) == -1 && errno == EFAULT);
    CHECK(sigsuspend(bad) == -1 && errno == EFAULT);
#ifdef __GLIBC__ // musl reads it first.
    CHECK(sigaltstack(bad, NULL) == -1 && errno == EFAULT);
#endif
    after_work(NULL);
    say("ok");
}
