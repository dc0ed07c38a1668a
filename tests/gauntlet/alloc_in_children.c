// Forks while other threads allocate. Each child frees and moves what it has inherited, and allocates on a
// thread of its own. The children of a vfork allocate in their parent's heap.
// expect: child_work
#include "burn.h"

#include "allocators.h"
#include <stdatomic.h>

WORK(child_work)

static atomic_bool done;
static char *small, *large;

static void *churn_once(void *arg) {
    churn(25);
    return arg;
}

static void *churn_until_done(void *arg) {
    while (!done) churn(25), usleep(200);
    return arg;
}

static void *use_inherited(void *arg) {
    free(large);
    CHECK(strcmp(small = realloc(small, 1 << 22), "small") == 0);
    join_thread(start_thread(churn_once, NULL));
    return arg;
}

static void *fork_again(void *arg) {
    churn(25);
    CHECK(in_child(use_inherited) == 0);
    return child_work(arg);
}

NOINLINE static void allocate_for_parent(void) {
    free(large);
    large = opaque(malloc(1 << 22));
    _exit(!large);
}

NOINLINE static void allocate_in_vfork(void) {
    pid_t child = vfork();
    if (child == 0) allocate_for_parent(); // NOLINT(clang-analyzer-unix.Vfork)
    CHECK(wait_for(child) == 0);
}

int main(void) {
    small = strdup("small"), large = opaque(malloc(1 << 22));
    for (int round = 0; round < 5; round++) allocate_in_vfork();
    pthread_t first = start_thread(churn_until_done, NULL), second = start_thread(churn_until_done, NULL);
    for (int round = 0; round < 15; round++) CHECK(in_child(use_inherited) == 0);
    done = 1;
    join_thread(first);
    join_thread(second);
    CHECK(in_child(fork_again) == 0);
    use_inherited(NULL);
    say("ok");
}
