// Runs under other preloads: a wrapper that allocates in its constructor and counts the calls that it passes
// on, alone and beside each allocator, and glibc's own debugging malloc.
// plugins: 1
// expect: main_work
// not-as: static musl - the allocators are glibc's shared libraries
#include "burn.h"

#include "allocators.h"
#include <dlfcn.h>
#include <malloc.h>

#ifdef PLUGIN
long wrapped_calls;
void *wrappers_block;

void *malloc(size_t size) {
    static void *(*next)(size_t);
    if (!next) next = dlsym(RTLD_NEXT, "malloc");
    wrapped_calls++;
    return next(size);
}

void free(void *block) {
    static void (*next)(void *);
    if (!next) next = dlsym(RTLD_NEXT, "free");
    wrapped_calls++;
    next(block);
}

__attribute__((constructor)) static void wrapper_start(void) { wrappers_block = opaque(malloc(1 << 22)); }
#else
#define WRAPPER "./alloc_other_preloads.1.so"

WORK(main_work)

// The output shows who got the calls, and how often.
static void use_allocator(void) {
    long *calls = dlsym(RTLD_DEFAULT, "wrapped_calls"), before = calls ? *calls : 0;
    void **wrappers_block = dlsym(RTLD_DEFAULT, "wrappers_block"), *block = opaque(malloc(100));
    size_t usable = malloc_usable_size(block);
    free(block);
    churn(50);
    if (wrappers_block) free(*wrappers_block);
    printf("%s: %ld calls, %zu bytes\n", getenv("LD_PRELOAD"), calls ? *calls - before : 0, usable);
    printf("dlsym finds the same malloc: %d\n", dlsym(RTLD_DEFAULT, "malloc") == (void *)malloc);
    void *alias = dlsym(RTLD_DEFAULT, "tc_calloc");
    CHECK(!alias || alias == (void *)calloc);
}

int main(int count, char **arguments) {
    (void)arguments;
    if (count > 1) return use_allocator(), 0;
    static const char *const lists[] = {WRAPPER,
                                        WRAPPER ":libjemalloc.so.2",
                                        "libjemalloc.so.2:" WRAPPER,
                                        WRAPPER ":libtcmalloc_minimal.so.4",
                                        WRAPPER ":libmimalloc.so.2",
                                        "libc_malloc_debug.so.0"};
    CHECK(setenv("MALLOC_CHECK_", "3", 1) == 0);
    for (size_t index = 0; index < sizeof lists / sizeof *lists; index++)
        CHECK(run_preloaded(lists[index]) == 0);
    main_work(NULL);
    say("ok");
}
#endif
