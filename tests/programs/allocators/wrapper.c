// A preload that passes the allocator's calls on, as tracers do, and allocates in its constructor.
#include <dlfcn.h>
#include <stdlib.h>

static volatile long calls;

#define WRAP(type, name, parameters, arguments)                                                              \
    type name parameters {                                                                                   \
        static type(*next) parameters;                                                                       \
        if (!next) next = dlsym(RTLD_NEXT, #name);                                                           \
        calls++;                                                                                             \
        return next arguments;                                                                               \
    }

WRAP(void *, malloc, (size_t size), (size))
WRAP(void *, calloc, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, (void *block, size_t size), (block, size))
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP(void, free, (void *block), (block))

void *wrappers_block;

__attribute__((constructor)) void wrapper_start(void) { wrappers_block = malloc(7777); }
