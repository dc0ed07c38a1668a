// Takes memory in the way that its first argument names, and says "ready". It ends once a file named "go" is
// there, or else at once if there is no second argument.
//
// With -DOWN_MALLOC it has an allocator of its own, and with -DWRAPPER one that passes each call on.
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define LARGE (96L << 20)

static char variables[LARGE];

#if defined OWN_MALLOC
void *malloc(size_t size) {
    static _Atomic size_t used;
    size = (size + 15) & -16UL;
    return variables + (used += size) - size;
}

void free(void *block) { (void)block; }
#elif defined WRAPPER
void *__libc_malloc(size_t size);
void *malloc(size_t size) { return __libc_malloc(size); }
#endif

static NOINLINE void fill(void *memory, size_t size) {
    CHECK(memory && memory != MAP_FAILED);
    memset(memory, 1, size);
}

static void *map_without_libc(long size) {
    register long flags __asm__("r10") = MAP_PRIVATE | MAP_ANONYMOUS, file __asm__("r8") = -1,
                        offset __asm__("r9") = 0;
    long result = SYS_mmap;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(size), "d"((long)(PROT_READ | PROT_WRITE)), "r"(flags), "r"(file),
                       "r"(offset)
                     : "rcx", "r11", "memory");
    return (void *)result;
}

static void *fill_stack(void *unused) {
    fill(__builtin_alloca(LARGE), LARGE);
    return unused;
}

#ifndef STATIC
static void use_library(void *library) {
    void *(*allocate)(size_t) = library ? dlsym(library, "malloc") : NULL;
    CHECK(allocate);
    fill(allocate(1 << 20), 1 << 20);
}
#endif

static void fill_variables_and_stack(void) {
    fill(variables, LARGE);
    fill(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 20);
    CHECK(sbrk(0));
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, 2 * LARGE) == 0);
    CHECK(pthread_create(&thread, &attributes, fill_stack, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void use_reservation(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    fill(mmap(NULL, 1L << 40, PROT_READ | PROT_WRITE, flags, -1, 0), 16 << 20);
}

static void inherit_heap(void) {
    fill(malloc(LARGE), LARGE);
    pid_t child = fork();
    if (child) _exit(wait_for(child));
    usleep(100000);
}

int main(int count, char **arguments) {
    const char *way = arguments[1];
    if (strcmp(way, "malloc") == 0) fill(malloc(1 << 20), 1 << 20);
    if (strcmp(way, "sbrk") == 0) fill(sbrk(1 << 20), 1 << 20);
    if (strcmp(way, "raw") == 0) fill(map_without_libc(LARGE), LARGE);
    if (strcmp(way, "sparse") == 0) use_reservation();
    if (strcmp(way, "variables") == 0) fill_variables_and_stack();
    if (strcmp(way, "inherited") == 0) inherit_heap();
#ifndef STATIC
    if (strcmp(way, "dlmopen") == 0) use_library(dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW));
    if (strstr(way, ".so")) use_library(dlopen(way, RTLD_NOW));
#endif
    CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6);
    while (count > 2 && access("go", F_OK) != 0) usleep(10000);
}
