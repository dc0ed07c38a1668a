// data_shapes MS: spends that long on each of a random gather over a large array beside a small table,
// a linked list, and arithmetic on that table. A macro says where the array and the list are.
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

enum { WORDS = 1 << 21, NODES = 1 << 17, TURNS = 20000 };

struct node {
    struct node *next;
    long padding[7];
};

#if defined IN_GLOBALS
static unsigned long array[WORDS];
static struct node list[NODES];
#elif defined IN_THREAD
static __thread unsigned long array[WORDS];
static __thread struct node list[NODES];
#else
static unsigned long *array;
static struct node *list;
#endif

unsigned long table[256];

// Each index depends on the last load, so any CPU has to wait.
NOINLINE static unsigned long gather(unsigned long state) {
    for (long turn = 0; turn < TURNS; turn++)
        state = array[state % WORDS] + table[turn & 255] + state / WORDS; // gathers
    return state;
}

NOINLINE static struct node *chase(struct node *node) {
    for (long turn = 0; turn < TURNS; turn++) node = node->next; // chases
    return node;
}

NOINLINE static unsigned long compute(unsigned long state) {
    for (long turn = 0; turn < TURNS; turn++) {
        state = (state ^ table[turn & 255]) * 0x100000001b3;
        state ^= state >> 29;
    }
    return state;
}

#ifdef IN_FILES
static void *map_file(const char *name, size_t size) {
    int file = open(name, O_RDWR | O_CREAT, 0600);
    CHECK(ftruncate(file, (off_t)size) == 0);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    CHECK(memory != MAP_FAILED && close(file) == 0 && unlink(name) == 0);
    return memory;
}
#endif

NOINLINE void *make(size_t size) {
    void *memory = malloc(size);
    CHECK(memory);
    return memory;
}

static void *work(void *ms) {
#if defined IN_HEAP
    array = make(WORDS * sizeof *array); // allocates the array
    list = make(NODES * sizeof *list);   // allocates the list
#elif defined IN_FILES
    array = map_file("array", WORDS * sizeof *array);
    list = map_file("list", NODES * sizeof *list);
#elif defined IN_STACK
    unsigned long local_array[WORDS];
    struct node local_list[NODES];
    array = local_array, list = local_list;
#endif
    unsigned long state = 1;
    for (size_t index = 0; index < WORDS; index++)
        array[index] = (state = state * 6364136223846793005 + 1) >> 20;
    for (size_t index = 0; index < NODES; index++)
        list[index].next = &list[(index * 1664525 + 1013904223) % NODES];
    struct node *node = list;
    FOR_CPU_MS((long)ms) state = gather(state + (unsigned long)until_);
    FOR_CPU_MS((long)ms) node = chase(node);
    FOR_CPU_MS((long)ms) state = compute(state);
    table[0] = state + (unsigned long)node;
#if defined IN_FILES
    CHECK(munmap(array, WORDS * sizeof *array) == 0 && munmap(list, NODES * sizeof *list) == 0);
#endif
    return NULL;
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 64 << 20) == 0);
    CHECK(pthread_create(&thread, &attributes, work, (void *)number(arguments[1])) == 0);
    return pthread_join(thread, NULL);
}
