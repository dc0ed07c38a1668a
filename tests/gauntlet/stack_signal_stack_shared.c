// Threads share one signal stack, which is meant for a crash.
// expect: sharing_work=180
#include "burn.h"

WORK(sharing_work)

static char shared[64 * 1024];

static void *share(void *unused) {
    use_signal_stack(shared, sizeof shared);
    return sharing_work(unused);
}

int main(void) {
    handle(SIGSEGV, _exit, SA_ONSTACK);
    pthread_t threads[] = {start_thread(share, NULL), start_thread(share, NULL)};
    share(NULL);
    join_thread(threads[0]);
    join_thread(threads[1]);
    say("ok");
}
