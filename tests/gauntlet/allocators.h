// For the cases that run again under each allocator. Include it after burn.h.
#ifndef ALLOCATORS_H
#define ALLOCATORS_H

// Runs this program with an argument and these preloads, and returns as wait_for does.
static inline int run_preloaded(const char *preloads) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(setenv("LD_PRELOAD", preloads, 1) == 0);
        execl("/proc/self/exe", "again", "again", (char *)NULL);
        _exit(127);
    }
    return wait_for(child);
}

// Hides from the compiler what a block is, and that nothing uses it.
static inline void *opaque(void *block) {
    __asm__ volatile("" : "+r"(block)::"memory");
    return block;
}

// Blocks of many sizes, of which any profiler keeps the largest. Each is checked before it is freed.
static inline void churn(int rounds) {
    for (int round = 0; round < rounds; round++) {
        size_t size = (size_t)1 << round % 23;
        char *block = (char *)opaque(round % 3 ? malloc(size) : calloc(size, 1));
        CHECK(block && (round % 3 || !block[size - 1]));
        block[0] = (char)round;
        CHECK((block = (char *)opaque(realloc(block, size + 100))) && block[0] == (char)round);
        free(block);
    }
}

#endif
