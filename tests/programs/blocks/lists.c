// usage: lists SHAPE MS. Walks nodes of one site in a random order. Between them lie nodes of another site,
// of the same size, which it never touches again. Each site's line ends in a comment that names it.
#include "../burn.h"

#include <pthread.h>
#include <string.h>

enum { COUNT = 400000, TREE_DEPTH = 18, THREADS = 4 };

struct node {
    struct node *next, *other;
    long value[2];
};

static struct node **nodes;
static void *volatile spare;
static long milliseconds;

static unsigned long next_random(unsigned long *state) {
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return *state >> 33;
}

static NOINLINE void *xmalloc(size_t size) {
    void *block = malloc(size);
    CHECK(block);
    return block;
}

static NOINLINE void allocate(size_t first, size_t end, size_t size) {
    for (size_t index = first; index < end; index++) {
        spare = malloc(size);        // plain idle
        nodes[index] = malloc(size); // plain walked
    }
}

static NOINLINE void allocate_wrapped(void) {
    for (size_t index = 0; index < COUNT; index++) {
        spare = xmalloc(sizeof(struct node));        // wrapped idle
        nodes[index] = xmalloc(sizeof(struct node)); // wrapped walked
    }
}

static NOINLINE void allocate_again(void) {
    for (size_t index = 0; index < COUNT; index++) free(nodes[index]);
    for (size_t index = 0; index < COUNT; index++)
        nodes[index] = malloc(sizeof(struct node)); // reused walked
}

static void *allocate_part(void *part) {
    allocate((size_t)part * COUNT / THREADS, ((size_t)part + 1) * COUNT / THREADS, sizeof(struct node));
    return NULL;
}

static void allocate_in_threads(void) {
    pthread_t threads[THREADS];
    for (size_t part = 0; part < THREADS; part++)
        CHECK(pthread_create(&threads[part], NULL, allocate_part, (void *)part) == 0);
    for (size_t part = 0; part < THREADS; part++) CHECK(pthread_join(threads[part], NULL) == 0);
}

static NOINLINE struct node *link_nodes(void) {
    unsigned long state = 1;
    for (size_t index = COUNT - 1; index > 0; index--) {
        size_t other = next_random(&state) % index;
        struct node *swapped = nodes[index];
        nodes[index] = nodes[other];
        nodes[other] = swapped;
    }
    for (size_t index = 0; index < COUNT; index++) nodes[index]->next = nodes[(index + 1) % COUNT];
    return nodes[0];
}

static NOINLINE void walk(struct node *node) {
    FOR_CPU_MS(milliseconds) {
        for (int step = 0; step < 10000; step++) node = node->next;
        spare = node;
    }
}

static NOINLINE struct node *grow(int depth) {
    if (!depth) return NULL;
    spare = malloc(sizeof(struct node));      // tree idle
    struct node *node = malloc(sizeof *node); // tree walked
    node->next = grow(depth - 1);
    node->other = grow(depth - 1);
    return node;
}

static NOINLINE void walk_tree(struct node *root) {
    unsigned long state = 1;
    FOR_CPU_MS(milliseconds)
    for (int round = 0; round < 1000; round++) {
        unsigned long turns = next_random(&state);
        for (struct node *node = root; node; turns >>= 1) {
            struct node *children[] = {node->next, node->other};
            node = children[turns & 1];
        }
    }
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    const char *shape = arguments[1];
    milliseconds = number(arguments[2]);
    if (strcmp(shape, "tree") == 0) {
        walk_tree(grow(TREE_DEPTH));
        return 0;
    }
    nodes = calloc(COUNT, sizeof(struct node *));
    if (strcmp(shape, "wrapped") == 0)
        allocate_wrapped();
    else if (strcmp(shape, "threads") == 0)
        allocate_in_threads();
    else
        allocate(0, COUNT, strcmp(shape, "tiny") == 0 ? sizeof(struct node *) : sizeof(struct node));
    if (strcmp(shape, "reused") == 0) allocate_again();
    struct node *first = link_nodes();
    pid_t child = strcmp(shape, "forked") == 0 ? fork() : 0;
    if (child) return wait_for(child);
    walk(first);
    return 0;
}
