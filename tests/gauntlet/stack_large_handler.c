// Handlers with SA_ONSTACK need 2 MB and have no signal stack. After an overflow such a handler cannot run.
// expect: handler_work=240
#include "burn.h"

WORK(handler_work)

static void use_much(int number) {
    volatile char buffer[2 << 20];
    for (size_t index = sizeof buffer; index > 0; index -= 512) buffer[index - 1] = (char)number;
    handler_work(NULL);
}

static void *signal_self(void *unused) {
    CHECK(raise(SIGUSR1) == 0);
    return unused;
}

NOINLINE int descend(int depth) {
    volatile char frame[512];
    frame[0] = 1;
    return depth < 0 ? 0 : descend(depth + 1) + frame[0];
}

static void *overflow(void *unused) {
    set_limit(RLIMIT_CORE, 0);
    handle(SIGSEGV, _exit, SA_ONSTACK);
    descend(0);
    return unused;
}

int main(void) {
#ifndef __GLIBC__
    give_threads_large_stacks();
#endif
    handle(SIGUSR1, use_much, SA_ONSTACK);
    signal_self(NULL);
    join_thread(start_thread(signal_self, NULL));
    handle(SIGPROF, use_much, SA_ONSTACK);
    CHECK(raise(SIGPROF) == 0);
    CHECK(in_child(overflow) == 128 + SIGSEGV);

    // This is how Go's handlers look, too.
    struct sigaction for_all = {.sa_handler = use_much, .sa_flags = SA_ONSTACK | SA_SIGINFO | SA_RESTART};
    use_signal_stack(map_memory(4 << 20), 4 << 20);
    CHECK(sigfillset(&for_all.sa_mask) == 0 && sigaction(SIGURG, &for_all, NULL) == 0 && raise(SIGURG) == 0);
    say("ok");
}
