// A SIGPROF that is pending before there is a signalfd for it can be read from that.
// expect: after_work
#include "burn.h"
#include <sys/signalfd.h>

WORK(after_work)

int main(void) {
    sigset_t wanted = only(SIGPROF);
    struct signalfd_siginfo taken;
    mask_one(SIG_BLOCK, SIGPROF);
    CHECK(raise(SIGPROF) == 0);
    int descriptor = signalfd(-1, &wanted, SFD_NONBLOCK);
    CHECK(read(descriptor, &taken, sizeof taken) == sizeof taken && taken.ssi_signo == SIGPROF);
    after_work(NULL);
    say("ok");
}
