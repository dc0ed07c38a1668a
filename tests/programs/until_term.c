// until_term pause|read|epoll|sleep: waits in that call until SIGTERM ends it.
#include "burn.h"

#include <signal.h>
#include <string.h>
#include <sys/epoll.h>

static volatile sig_atomic_t has_come;

static void on_term(int signal) { has_come = signal; }

int main(int argc, char **argv) {
    int ends[2], epoll = epoll_create1(0);
    CHECK(argc == 2 && pipe(ends) == 0);
    CHECK(sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_term}, NULL) == 0);
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    if (strcmp(argv[1], "pause") == 0) pause();
    if (strcmp(argv[1], "read") == 0) CHECK(read(ends[0], &(char){0}, 1) < 0);
    if (strcmp(argv[1], "epoll") == 0) epoll_wait(epoll, &(struct epoll_event){0}, 1, -1);
    if (strcmp(argv[1], "sleep") == 0) sleep(1000);
    CHECK(has_come);
}
