// Allocates known amounts, and prints "PID TID BYTES CALLS" for each thread that has counted its own.
//
//   leaks beside-churn ROUNDS exit|crash|kill|wait   A round leaks 1,000 bytes among 8 short-lived blocks.
//   leaks sometimes ROUNDS       In a round, one call makes 100 blocks of 1,000 bytes, and one leaks.
//   leaks churn                  Only the short-lived blocks, without end.
//   leaks spike                  Holds 1 GB for a moment, amid churn.
//   leaks threads COUNT ROUNDS   Threads do such rounds, and leave a block for the main thread to free.
//   leaks tree                   A parent, a child that exits, and one that makes an exec.
//   leaks phases                 Holds a block at a mark, and leaks in a pause and in a region.
#include "tickprof.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define SITE __attribute__((noipa))
#else
#define SITE __attribute__((noinline))
#endif

enum { LEAKED_BYTES = 1000, CHURN_PER_ROUND = 8, AT_ONCE = 8, MB = 1 << 20 };

static __thread size_t bytes, calls;
static __thread void *volatile kept;

static size_t counted(size_t size) {
    bytes += size;
    calls++;
    return size;
}

static void print_counts(void) {
    char line[80];
    int length = snprintf(line, sizeof line, "%d %d %zu %zu\n", getpid(), gettid(), bytes, calls);
    if (write(STDOUT_FILENO, line, (size_t)length) < 0) abort();
}

SITE static void leak(size_t size) {
    kept = malloc(counted(size)); // the leak
    kept = NULL;
}

SITE static void churn(long round) {
    for (long turn = 0; turn < CHURN_PER_ROUND; turn++) {
        kept = malloc(counted(turn % 2 ? 24 : 500 + (size_t)(round + turn) % 1500)); // the churn
        free(kept);
    }
}

SITE static void *hold(size_t size) { return kept = malloc(counted(size)); }

static void do_rounds(long count) {
    for (long round = 0; round < count; round++) {
        churn(round);
        leak(LEAKED_BYTES);
    }
}

static void beside_churn(long rounds, const char *end) {
    do_rounds(rounds);
    print_counts();
    if (strcmp(end, "crash") == 0) raise(SIGSEGV);
    if (strcmp(end, "kill") == 0) raise(SIGKILL);
    if (strcmp(end, "wait") == 0) pause();
}

static void sometimes(long rounds) {
    for (long turn = 0; turn < 100 * rounds; turn++) {
        void *block = hold(LEAKED_BYTES);
        if (turn % 100) free(block);
    }
}

static void spike(void) {
    for (long round = 0; round < 20000; round++) {
        churn(round);
        if (round == 10000) free(hold(1024UL * MB));
    }
    leak(100 * MB);
}

static void *work(void *rounds) {
    do_rounds((long)rounds);
    void *result = hold(3000);
    print_counts();
    return result;
}

static void threads(long count, long rounds) {
    pthread_t running[AT_ONCE];
    for (long done = 0; done < count; done += AT_ONCE) {
        for (int index = 0; index < AT_ONCE; index++)
            pthread_create(&running[index], NULL, work, (void *)rounds);
        for (int index = 0; index < AT_ONCE; index++) {
            void *result;
            pthread_join(running[index], &result);
            free(result);
        }
    }
}

static void tree(const char *self) {
    void *inherited = hold(40 * MB);
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            free(inherited);
            leak((child ? 30 : 20) * MB);
            if (child) execl(self, self, "beside-churn", "0", "exit", NULL);
            _exit(0);
        }
        wait(NULL);
    }
}

static void phases(void) {
    void *early = hold(50 * MB);
    usleep(200000);
    tickprof_mark("held");
    usleep(200000);
    tickprof_pause();
    free(early);
    leak(70 * MB);
    tickprof_resume();
    tickprof_region_begin("request");
    void *in_task = hold(20 * MB);
    leak(30 * MB);
    tickprof_region_end();
    free(in_task);
}

int main(int count, char **words) {
    if (count == 4 && strcmp(words[1], "beside-churn") == 0) beside_churn(atol(words[2]), words[3]);
    if (count == 4 && strcmp(words[1], "threads") == 0) threads(atol(words[2]), atol(words[3]));
    if (count == 3 && strcmp(words[1], "sometimes") == 0) sometimes(atol(words[2]));
    for (long round = 0; strcmp(words[1], "churn") == 0; round++) churn(round);
    if (strcmp(words[1], "spike") == 0) spike();
    if (strcmp(words[1], "tree") == 0) tree(words[0]);
    if (strcmp(words[1], "phases") == 0) phases();
    return 0;
}
