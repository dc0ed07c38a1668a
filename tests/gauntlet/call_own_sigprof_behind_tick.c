// Sends SIGPROF to a thread that has worked long inside one call and now sleeps there. A tick that waits for
// the end of that call must not swallow the signal.
// expect: after_work
#include "burn.h"
#include <sys/socket.h>

WORK(after_work)

enum { SIZE = 64 << 20 };

static int ends[2];
static char received[SIZE + 1];
static _Atomic int handled;

static void on_sigprof(int number, siginfo_t *info, void *context) {
    CHECK(number == SIGPROF && info->si_code == SI_TKILL && info->si_pid == getpid() && context);
    handled++;
}

static void *receive(void *unused) {
    CHECK(recv(ends[0], received, sizeof received, MSG_WAITALL) == SIZE);
    CHECK(handled == 1);
    return unused;
}

int main(void) {
    static char part[SIZE / 64];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pthread_t receiver = start_thread(receive, NULL);
    for (int count = 0; count < 64; count++) CHECK(write(ends[1], part, sizeof part) == sizeof part);
    usleep(100000);
    struct sigaction action = {.sa_sigaction = on_sigprof, .sa_flags = SA_SIGINFO};
    CHECK(sigaction(SIGPROF, &action, NULL) == 0 && pthread_kill(receiver, SIGPROF) == 0);
    join_thread(receiver);
    after_work(NULL);
    say("ok");
}
