// Fails to spawn a program, again and again, while a second thread is busy. Each child resets its signal
// actions in this process's memory.
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <spawn.h>

static void *spin(void *unused) {
    for (;;) NO_TAIL_CALL();
    return unused;
}

int main(void) {
    pthread_t spinner;
    CHECK(pthread_create(&spinner, NULL, spin, NULL) == 0 && write(STDOUT_FILENO, "ready\n", 6) == 6);
    for (char *arguments[] = {"/nonexistent", NULL};;)
        CHECK(posix_spawn(&(pid_t){0}, arguments[0], NULL, NULL, arguments, environ) != 0);
}
