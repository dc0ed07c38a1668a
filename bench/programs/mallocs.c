// mallocs pairs same|varied: prints the nanoseconds that a malloc and a free take, in the best round and in
// all. mallocs steady SECONDS: replaces blocks in a heap of constant size, and prints the parent's peak of
// memory.
#include "burn.h"

#include <string.h>

enum { PAIRS = 20000, PAIRS_MS = 700, FEW_BLOCKS = 64, MANY_BLOCKS = 100000 };

static void *volatile blocks[MANY_BLOCKS];

static NOINLINE void free_at_once(void) {
    for (int pair = 0; pair < PAIRS; pair++) free(blocks[0] = malloc(64));
}

static NOINLINE void replace_at_random(unsigned count) {
    static unsigned random = 1;
    for (int pair = 0; pair < PAIRS; pair++) {
        random = random * 1664525 + 1013904223;
        size_t index = (size_t)(random >> 8) * count >> 24;
        free(blocks[index]);
        blocks[index] = malloc(16 + random % 256);
    }
}

static void time_pairs(int is_varied) {
    long least_us = -1, rounds = 0, start_us = thread_cpu_us(), end_us = start_us;
    for (; end_us - start_us < 1000L * PAIRS_MS; rounds++) {
        is_varied ? replace_at_random(FEW_BLOCKS) : free_at_once();
        long took_us = thread_cpu_us() - end_us;
        if (least_us < 0 || took_us < least_us) least_us = took_us;
        end_us += took_us;
    }
    printf("best_ns=%f mean_ns=%f\n", 1000.0 * (double)least_us / PAIRS,
           1000.0 * (double)(end_us - start_us) / (double)(rounds * PAIRS));
}

static void print_parents_peak(void) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            printf("peak_kb=%ld\n", number(line + strlen("VmHWM:")));
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    if (strcmp(argv[1], "pairs") == 0) {
        time_pairs(strcmp(argv[2], "varied") == 0);
    } else {
        FOR_CPU_MS(1000 * number(argv[2])) replace_at_random(MANY_BLOCKS);
        print_parents_peak();
    }
}
