// Keeps asking for pending signals, and none is sent. gVisor also lists those that are about to be handled.
// expect: after_work
#include "burn.h"

WORK(after_work)

static void keep_asking(void) {
    for (long long end = thread_cpu_us() + 100000; thread_cpu_us() < end;) {
        for (int call = 0; call < 100; call++) {
            sigset_t pending = {{0}};
            CHECK(sigpending(&pending) == 0 && first_signals(&pending) == 0);
        }
    }
}

static void on_sigprof(int number) { CHECK(!number); }

int main(void) {
    keep_asking();
    handle(SIGPROF, on_sigprof, 0);
    keep_asking();
    after_work(NULL);
    say("ok");
}
