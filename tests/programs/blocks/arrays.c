// usage: arrays SHAPE MS. Gathers from an array whose address was another site's before. Each site's line
// ends in a comment that names it.
#include "../burn.h"

#include "tickprof.h"

#include <malloc.h>
#include <string.h>
#include <sys/mman.h>

enum { SIZE = 16 << 20 };

static volatile long total;
static long milliseconds;

#define GATHER(name)                                                                                         \
    static NOINLINE void name(long *array, size_t size) {                                                    \
        memset(array, 1, size);                                                                              \
        unsigned long state = 1;                                                                             \
        long sum = 0;                                                                                        \
        FOR_CPU_MS(milliseconds)                                                                             \
        for (int step = 0; step < 10000; step++) {                                                           \
            state = state * 6364136223846793005UL + (unsigned long)sum * 2 + 1;                              \
            sum += array[(state >> 33) & (size / sizeof *array - 1)];                                        \
        }                                                                                                    \
        total = sum;                                                                                         \
    }
GATHER(gather_before)
GATHER(gather_after)

static void reuse(void) {
    mallopt(M_MMAP_THRESHOLD, 2 * SIZE);
    long *old = malloc(SIZE); // freed before
    unsigned long address = (unsigned long)old;
    gather_before(old, SIZE);
    free(old);
    long *new = malloc(SIZE); // freed after
    CHECK((unsigned long)new == address);
    gather_after(new, SIZE);
}

static void resize(void) {
    long *old = malloc(SIZE); // resized before
    gather_before(old, SIZE);
    long *new = realloc(old, 2L * SIZE); // resized after
    gather_after(new, 2L * SIZE);
}

static void fail_to_resize(void) {
    static volatile size_t huge = -1UL / 2;
    long *array = malloc(SIZE); // unmoved
    CHECK(!realloc(array, huge));
    tickprof_resume();
    gather_after(array, SIZE);
}

static void unmap_part(void) {
    int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *old = mmap(NULL, 3L * SIZE, access, flags, -1, 0); // unmapped before
    CHECK(old != MAP_FAILED && munmap(old + SIZE, SIZE) == 0);
    char *new = mmap(old + SIZE, SIZE, access, flags | MAP_FIXED, -1, 0); // unmapped after
    CHECK(new == old + SIZE);
    tickprof_resume();
    gather_before((long *)(old + 2L * SIZE), SIZE);
    gather_after((long *)new, SIZE);
}

// The parent gives the address to another site while its child still works there.
static void share(void) {
    long *old = malloc(SIZE); // forked before
    pid_t child = fork();
    if (!child) {
        gather_before(old, SIZE);
        _exit(0);
    }
    free(old);
    gather_after(malloc(SIZE), SIZE); // forked after
    CHECK(wait_for(child) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    milliseconds = number(arguments[2]);
    if (strcmp(arguments[1], "freed") == 0) reuse();
    if (strcmp(arguments[1], "resized") == 0) resize();
    if (strcmp(arguments[1], "unmoved") == 0) fail_to_resize();
    if (strcmp(arguments[1], "unmapped") == 0) unmap_part();
    if (strcmp(arguments[1], "forked") == 0) share();
}
