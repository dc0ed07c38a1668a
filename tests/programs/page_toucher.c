// page_toucher PAGES [ROUNDS [THREADS]]: in each round, each thread takes 3 * PAGES page faults in `thrice`
// and then PAGES in `once`. Without threads, the main one does. With WAIT in the environment, it first says
// so and awaits SIGUSR1. With -DPAUSE, collection is paused during `thrice`.
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef PAUSE
#include "tickprof.h"
#endif

enum { PAGE = 4096, MAX_THREADS = 64 };

static long pages, rounds;

NOINLINE static void thrice(volatile char *memory) {
    for (long page = 0; page < 3 * pages; page++) memory[page * PAGE] = 1;
}

NOINLINE static void once(volatile char *memory) {
    for (long page = 0; page < pages; page++) memory[page * PAGE] = 1;
}

NOINLINE static void *work(void *unused) {
    size_t size = 4 * (size_t)pages * PAGE;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) exit(1);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (long round = 0; round < rounds; round++) {
#ifdef PAUSE
        tickprof_pause();
#endif
        thrice(memory);
#ifdef PAUSE
        tickprof_resume();
#endif
        once(memory + 3 * pages * PAGE);
        madvise(memory, size, MADV_DONTNEED);
    }
    return unused;
}

static void await_signal(void) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    puts("ready");
    fflush(stdout);
    sigwait(&wanted, &(int){0});
}

int main(int count, char **words) {
    pages = atol(words[1]);
    rounds = count > 2 ? atol(words[2]) : 1;
    int thread_count = count > 3 ? atoi(words[3]) : 0;
    if (getenv("WAIT")) await_signal();
    pthread_t threads[MAX_THREADS];
    for (int index = 0; index < thread_count; index++) pthread_create(&threads[index], NULL, work, NULL);
    for (int index = 0; index < thread_count; index++) pthread_join(threads[index], NULL);
    if (!thread_count) work(NULL);
    return 0;
}
