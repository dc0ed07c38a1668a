// Resets SIGPROF through a second copy of libc, and only then starts its first thread.
// expect: main_work thread_work
// not-as: static musl - it needs dlmopen
#include "burn.h"
#include <dlfcn.h>

WORK(main_work)
WORK(thread_work)

int main(void) {
    void *libc = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
    CHECK(libc && ((__typeof__(&signal))dlsym(libc, "signal"))(SIGPROF, SIG_DFL) != SIG_ERR);
    main_work(NULL);
    join_thread(start_thread(thread_work, NULL));
    say("ok");
}
