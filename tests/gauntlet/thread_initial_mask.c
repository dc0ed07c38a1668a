// Starts a thread with every signal blocked by its attributes.
// expect: masked_work
// not-as: musl - it needs pthread_attr_setsigmask_np
#include "burn.h"

WORK(masked_work)

static void *body(void *unused) {
    masked_work(unused);
    CHECK(is_blocked(SIGPROF) && !is_pending(SIGPROF));
    return NULL;
}

int main(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setsigmask_np(&attributes, &all) == 0);
    CHECK(pthread_create(&thread, &attributes, body, NULL) == 0);
    join_thread(thread);
    say("ok");
}
