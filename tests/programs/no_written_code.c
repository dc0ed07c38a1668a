// With an argument, it forbids writable code and execs itself. Then it has a thread briefly, and computes.
#include "burn.h"

#include <pthread.h>
#include <sys/prctl.h>

enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1, NOT_SUPPORTED = 77 };

NOINLINE static void work(void) { BURN(500); }

static void *rest(void *unused) { return unused; }

int main(int argc, char **argv) {
    if (argc > 1 && prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0) return NOT_SUPPORTED;
    if (argc > 1) CHECK(execl(argv[0], argv[0], NULL) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, rest, NULL) == 0 && pthread_join(thread, NULL) == 0);
    work();
}
