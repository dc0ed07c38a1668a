// Threads map, protect, grow and unmap memory, while a signal's handler does the same and the process forks.
// A hook that holds a lock would deadlock, and one that maps memory for itself would fill the hole that the
// program maps over.
// expect: after_storm
#include "burn.h"

enum { THREADS = 3, ROUNDS = 300, FORKS = 10, SIZE = 1 << 20 };

static char *map(void *address, size_t size, int protection, int flags) {
    char *block = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(block != MAP_FAILED);
    return block;
}

static void churn(void) {
    int saved = errno;
    errno = EDOM;
    char *block = map(NULL, SIZE, PROT_NONE, 0);
    CHECK(mprotect(block, SIZE, PROT_READ | PROT_WRITE) == 0);
    *block = 7;
    block = mremap(block, SIZE, 2 * SIZE, MREMAP_MAYMOVE);
    CHECK(block != MAP_FAILED && *block == 7 && munmap(block + SIZE, SIZE) == 0);
    CHECK(syscall(SYS_munmap, block, SIZE) == 0 && errno == EDOM);
    CHECK(munmap(block + 1, SIZE) == -1 && errno == EINVAL);
    errno = saved;
}

static void on_alarm(int signal) {
    (void)signal;
    churn();
}

static void *storm(void *unused) {
    for (int round = 0; round < ROUNDS; round++) churn();
    return unused;
}

static void fill_own_hole(void) {
    char *hole = map(NULL, 64 * SIZE, PROT_READ | PROT_WRITE, 0);
    CHECK(munmap(hole, 64 * SIZE) == 0);
    for (char *part = hole; part < hole + 64 * SIZE; part += SIZE)
        CHECK(map(part, SIZE, PROT_READ | PROT_WRITE, MAP_FIXED_NOREPLACE) == part);
}

WORK(after_storm)

int main(void) {
    fill_own_hole();
    CHECK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 500}}, NULL) == 0);
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        CHECK(pthread_create(&threads[index], NULL, storm, NULL) == 0);
    for (int index = 0, status; index < FORKS; index++) {
        pid_t child = fork();
        churn();
        if (!child) _exit(0);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    for (int index = 0; index < THREADS; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
    after_storm(NULL);
    say("ok");
}
