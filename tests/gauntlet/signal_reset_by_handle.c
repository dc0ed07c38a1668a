// Resets and blocks SIGPROF through functions that it gets from a handle on libc, as an FFI does.
// expect: signal_work action_work raw_work masked_work
#include "burn.h"
#include <dlfcn.h>

WORK(signal_work)
WORK(action_work)
WORK(raw_work)
WORK(masked_work)

int main(void) {
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    CHECK(((__typeof__(&signal))dlsym(libc, "bsd_signal"))(SIGPROF, SIG_DFL) == SIG_DFL);
    signal_work(NULL);
    struct sigaction reset = {.sa_handler = SIG_DFL};
    CHECK(((__typeof__(&sigaction))dlvsym(libc, "sigaction", "GLIBC_2.2.5"))(SIGPROF, &reset, NULL) == 0);
    action_work(NULL);
    CHECK(((__typeof__(&syscall))dlsym(libc, "syscall"))(SYS_rt_sigaction, SIGPROF, (long[4]){0}, NULL, 8) ==
          0);
    raw_work(NULL);
    sigset_t set = only(SIGPROF);
    CHECK(((__typeof__(&sigprocmask))dlsym(libc, "sigprocmask"))(SIG_BLOCK, &set, NULL) == 0);
    masked_work(NULL);
    say("ok");
}
