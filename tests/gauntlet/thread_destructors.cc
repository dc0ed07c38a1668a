// Computes in the destructors of a thread_local and of a key, and after main.
// expect: local_work key_work exit_work
// not-as: musl - musl-gcc has no C++ library
#include "burn.h"

WORK(local_work)
WORK(key_work)
WORK(exit_work)

struct Local {
    ~Local() { local_work(nullptr); }
};
static pthread_key_t key;

static void *body(void *) {
    thread_local Local local;
    CHECK(pthread_setspecific(key, &local) == 0);
    return nullptr;
}

int main(void) {
    CHECK(pthread_key_create(&key, [](void *value) { key_work(value); }) == 0);
    join_thread(start_thread(body, nullptr));
    CHECK(atexit([] { exit_work(nullptr); }) == 0);
    say("ok");
}
