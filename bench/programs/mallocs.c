// mallocs same|varied MALLOC FREE: prints the nanoseconds that a malloc and a free take, in the best round
// and in all. Every other round bypasses any hook, so both see the same noise. For that it takes the
// distances of libc's own two functions from gnu_get_libc_version. mallocs steady SECONDS: replaces blocks in
// a heap of constant size, and prints the parent's peak of memory.
#include "burn.h"

#include <dlfcn.h>
#include <string.h>

enum { PAIRS = 20000, PAIRS_MS = 1000, FEW_BLOCKS = 64, MANY_BLOCKS = 100000 };

static void *volatile blocks[MANY_BLOCKS];
static void *(*libc_malloc)(size_t);
static void (*libc_free)(void *);

// Each is one jump, as in the PLT.
static NOINLINE void *bare_malloc(size_t size) { return libc_malloc(size); }
static NOINLINE void bare_free(void *block) { libc_free(block); }

// Among so many live blocks; with none, each is freed at once.
static inline __attribute__((always_inline)) void
run_round(void *(*allocate)(size_t), void (*release)(void *), void *volatile *live, unsigned count) {
    static unsigned state = 1;
    unsigned random = state;
    for (int pair = 0; !count && pair < PAIRS; pair++) release(live[0] = allocate(64));
    for (int pair = 0; count && pair < PAIRS; pair++) {
        random = random * 1664525 + 1013904223;
        size_t index = (size_t)(random >> 8) * count >> 24;
        release(live[index]);
        live[index] = allocate(16 + random % 256);
    }
    state = random;
}

static NOINLINE void usual_round(unsigned count) { run_round(malloc, free, blocks, count); }

static NOINLINE void bare_round(unsigned count) {
    run_round(bare_malloc, bare_free, blocks + FEW_BLOCKS, count);
}

static void time_pairs(unsigned count) {
    long least_us[2] = {0}, total_us[2] = {0}, rounds = 0;
    for (; total_us[0] + total_us[1] < 1000L * PAIRS_MS; rounds++) {
        for (int is_bare = 0; is_bare < 2; is_bare++) {
            long start_us = thread_cpu_us();
            (is_bare ? bare_round : usual_round)(count);
            long took_us = thread_cpu_us() - start_us;
            if (!rounds || took_us < least_us[is_bare]) least_us[is_bare] = took_us;
            total_us[is_bare] += took_us;
        }
    }
    printf("bare_ns=%f best=%f mean=%f\n", 1000.0 * (double)least_us[1] / PAIRS,
           (double)least_us[0] / (double)least_us[1], (double)total_us[0] / (double)total_us[1]);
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
    if (argc == 3 && strcmp(argv[1], "steady") == 0) {
        FOR_CPU_MS(1000 * number(argv[2])) usual_round(MANY_BLOCKS);
        print_parents_peak();
        return 0;
    }
    char *landmark = dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
    CHECK(argc == 4 && landmark);
    libc_malloc = (void *(*)(size_t))(landmark + number(argv[2]));
    libc_free = (void (*)(void *))(landmark + number(argv[3]));
    time_pairs(strcmp(argv[1], "varied") == 0 ? FEW_BLOCKS : 0);
}
