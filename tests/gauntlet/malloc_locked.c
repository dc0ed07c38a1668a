// Replaces malloc with an allocator behind one non-recursive lock; three threads hammer it.
// build: -fno-builtin
// expect: locked_work=150
#include "burn.h"
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

// Sits just below each allocation. A block of size class n spans 2^n bytes.
struct header {
    void **block;
    size_t size_class;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void **free_blocks[48];

// Stands for the allocator's bookkeeping: most of the program's time is spent holding the lock.
NOINLINE void locked_work(void) { SPIN(50000); }

void *memalign(size_t alignment, size_t size) {
    if ((size | alignment) >> 40) {
        errno = ENOMEM;
        return NULL;
    }
    size_t size_class = 12;
    while ((1UL << size_class) < sizeof(struct header) + alignment + size) size_class++;

    pthread_mutex_lock(&lock);
    locked_work();
    void **block = free_blocks[size_class];
    if (block)
        free_blocks[size_class] = *block;
    else
        block = mmap(NULL, 1UL << size_class, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_unlock(&lock);
    if (block == MAP_FAILED) return NULL;

    uintptr_t start = ((uintptr_t)block + sizeof(struct header) + alignment - 1) & -alignment;
    ((struct header *)start)[-1] = (struct header){block, size_class};
    return (void *)start;
}

NOINLINE static struct header header_of(void *memory) { return ((struct header *)memory)[-1]; }

void free(void *memory) {
    if (!memory) return;
    struct header header = header_of(memory);
    pthread_mutex_lock(&lock);
    *header.block = free_blocks[header.size_class];
    free_blocks[header.size_class] = header.block;
    pthread_mutex_unlock(&lock);
}

size_t malloc_usable_size(void *memory) {
    if (!memory) return 0;
    struct header header = header_of(memory);
    return (char *)header.block + (1UL << header.size_class) - (char *)memory;
}

void *malloc(size_t size) { return memalign(16, size); }

void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
    return (*memory = memalign(alignment, size)) ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t size) {
    void *memory = malloc(size && count > SIZE_MAX / size ? SIZE_MAX : count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *realloc(void *old, size_t size) {
    size_t kept = malloc_usable_size(old);
    void *memory = malloc(size);
    if (memory && old) {
        memcpy(memory, old, kept < size ? kept : size);
        free(old);
    }
    return memory;
}

static void *storm(void *arg) {
    for (long long end = thread_cpu_us() + 100000; thread_cpu_us() < end;) {
        unsigned char *held[200];
        for (int i = 0; i < 200; i++) {
            CHECK((held[i] = malloc(1 + i * 50)) != NULL);
            *held[i] = i;
        }
        for (int i = 0; i < 200; i++) {
            CHECK(*held[i] == i);
            free(held[i]);
        }
    }
    return arg;
}

int main(void) {
    pthread_t first = start_thread(storm, NULL), second = start_thread(storm, NULL);
    storm(NULL);
    join_thread(first);
    join_thread(second);
    storm(NULL); // Where system calls are dear, contention has taken nearly all the time so far.
    say("ok");
}
