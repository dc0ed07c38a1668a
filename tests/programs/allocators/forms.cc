// Gets, moves and frees blocks in every way that the allocator in effect offers, each in a function of its
// own. Prints a line for each: its name, the calls, the bytes, and the bytes that it has not freed.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <new>

#define WEAK extern "C" __attribute__((weak))
WEAK void *mallocx(size_t, int), *rallocx(void *, size_t, int);
WEAK size_t xallocx(void *, size_t, size_t, int);
WEAK void dallocx(void *, int), sdallocx(void *, size_t, int);
WEAK void *tc_malloc(size_t), *tc_malloc_skip_new_handler(size_t),
    *tc_new_nothrow(size_t, const std::nothrow_t &);
WEAK void tc_free(void *), tc_free_sized(void *, size_t), tc_delete(void *);
WEAK void *mi_malloc(size_t), *mi_zalloc(size_t), *mi_new_n(size_t, size_t), *mi_reallocf(void *, size_t);
WEAK void *mi_malloc_aligned(size_t, size_t), *mi_recalloc(void *, size_t, size_t), *mi_heap_new();
WEAK void *mi_heap_malloc(void *, size_t), *mi_heap_malloc_aligned(void *, size_t, size_t);
WEAK void *mi_heap_malloc_aligned_at(void *, size_t, size_t, size_t),
    *mi_heap_realloc(void *, void *, size_t);
WEAK char *mi_strdup(const char *);
WEAK int mi_reallocarr(void *, size_t, size_t);
WEAK void mi_free(void *), mi_cfree(void *), mi_free_size(void *, size_t), mi_free_aligned(void *, size_t);
WEAK void mi_heap_destroy(void *), mi_heap_delete(void *);
extern "C" void *__libc_malloc(size_t);
extern "C" void __libc_free(void *);

enum : size_t { SIZE = 4096, ROUNDS = 3 };
static const std::align_val_t ALIGNED{256};
static volatile size_t huge = SIZE_MAX / 2;
static char text[SIZE];

static void *seen(void *block) {
    __asm__ volatile("" : "+r"(block)::"memory");
    return block;
}

// Each round makes `calls` calls for `bytes`, and ends with a block of SIZE. All but the first are released.
#define FORM(name, condition, calls, bytes, allocate, release)                                               \
    extern "C" __attribute__((noinline)) void form_##name() {                                                \
        for (size_t round = 0; round < ROUNDS; round++) {                                                    \
            void *p = nullptr;                                                                               \
            allocate;                                                                                        \
            if (!seen(p)) abort();                                                                           \
            if (round) release;                                                                              \
        }                                                                                                    \
    }                                                                                                        \
    __attribute__((constructor)) static void run_##name() {                                                  \
        if (!(condition)) return;                                                                            \
        memset(text, 'x', SIZE - 1);                                                                         \
        form_##name();                                                                                       \
        printf("form_" #name " %zu %zu %zu\n", (calls)*ROUNDS, (bytes)*ROUNDS, SIZE);                        \
    }
#define ONE(name, condition, allocate, release) FORM(name, condition, 1, SIZE, p = allocate, release)
#define TWO(name, condition, first, allocate, release)                                                       \
    FORM(name, condition, 2, (first) + SIZE, allocate, release)
#define MUST(condition) ((condition) ? (void)0 : abort())

// A block of an arena of its own, past the cache.
WEAK int mallctl(const char *, void *, size_t *, void *, size_t);
WEAK int mallctlnametomib(const char *, size_t *, size_t *);
WEAK int mallctlbymib(const size_t *, size_t, void *, size_t *, void *, size_t);
static unsigned arena;

static int new_arena_flags() {
    size_t size = sizeof arena;
    MUST(mallctl("arenas.create", &arena, &size, nullptr, 0) == 0);
    return (arena + 1) << 20 | 1 << 8; // MALLOCX_ARENA and MALLOCX_TCACHE_NONE.
}

static void reset_arena() {
    char name[32];
    snprintf(name, sizeof name, "arena.%u.reset", arena);
    MUST(mallctl(name, nullptr, nullptr, nullptr, 0) == 0);
    MUST(mallctl("arena.0.reset", nullptr, nullptr, nullptr, 0) != 0); // The other forms' blocks stay.
}

static void destroy_arena() {
    size_t path[3], length = 3;
    MUST(mallctlnametomib("arena.0.destroy", path, &length) == 0);
    path[1] = arena;
    MUST(mallctlbymib(path, length, nullptr, nullptr, nullptr, 0) == 0);
}

ONE(malloc, true, malloc(SIZE), free(p))
ONE(calloc, true, calloc(SIZE / 8, 8), free(p))
ONE(realloc_null, true, realloc(seen(nullptr), SIZE), free(p))
ONE(memalign, true, memalign(256, SIZE), free(p))
ONE(aligned_alloc, true, aligned_alloc(256, SIZE), free(p))
ONE(valloc, true, valloc(SIZE), free(p))
ONE(pvalloc, !mallocx || tc_malloc || mi_malloc, pvalloc(SIZE), free(p)) // jemalloc cannot free glibc's.
ONE(libc_names, true, __libc_malloc(SIZE), __libc_free(p))
ONE(strdup, true, strdup(text), free(p))
ONE(realloc_to_zero, !mi_malloc, malloc(SIZE), MUST(!realloc(p, 0))) // mimalloc gives a block.
FORM(posix_memalign, true, 1, SIZE, MUST(posix_memalign(&p, 256, SIZE) == 0), free(p))
TWO(realloc_larger, true, 16, p = realloc(seen(malloc(16)), SIZE), free(p))
TWO(realloc_smaller, true, SIZE + 8, p = realloc(seen(malloc(SIZE + 8)), SIZE), free(p))
TWO(realloc_mapped, true, 1 << 22, p = realloc(seen(malloc(1 << 22)), SIZE), free(p))
TWO(reallocarray, true, 16, p = reallocarray(seen(malloc(16)), SIZE / 8, 8), free(p))

// By now there are blocks of glibc's too.
ONE(arena_reset, mallocx, mallocx(SIZE, new_arena_flags()), reset_arena())
ONE(arena_destroy, mallocx, mallocx(SIZE, new_arena_flags()), destroy_arena())

static void *fail_in_every_way(void *block) {
    void *other = block;
    MUST(!seen(malloc(huge)) && !seen(calloc(huge, 4)) && !seen(aligned_alloc(256, huge - 255)));
    MUST(!seen(realloc(seen(block), huge)) && !seen(reallocarray(seen(block), huge + 1, 2)));
    MUST(posix_memalign(&other, 24, 48) != 0 && posix_memalign(&other, 256, huge) != 0);
    return block;
}
ONE(failures, true, fail_in_every_way(malloc(SIZE)), free(p))

ONE(new, true, operator new(SIZE), operator delete(p))
ONE(new_sized, true, operator new(SIZE), operator delete(p, SIZE))
ONE(new_nothrow, true, operator new(SIZE, std::nothrow), operator delete(p, std::nothrow))
ONE(new_aligned, true, operator new(SIZE, ALIGNED), operator delete(p, ALIGNED))
ONE(new_aligned_sized, true, operator new(SIZE, ALIGNED), operator delete(p, SIZE, ALIGNED))
ONE(new_aligned_nothrow,
    true, operator new(SIZE, ALIGNED, std::nothrow), operator delete(p, ALIGNED, std::nothrow))
ONE(array, true, operator new[](SIZE), operator delete[](p))
ONE(array_sized, true, operator new[](SIZE), operator delete[](p, SIZE))
ONE(array_nothrow, true, operator new[](SIZE, std::nothrow), operator delete[](p, std::nothrow))
ONE(array_aligned, true, operator new[](SIZE, ALIGNED), operator delete[](p, ALIGNED))
ONE(array_aligned_sized, true, operator new[](SIZE, ALIGNED), operator delete[](p, SIZE, ALIGNED))
ONE(array_aligned_nothrow,
    true, operator new[](SIZE, ALIGNED, std::nothrow), operator delete[](p, ALIGNED, std::nothrow))

ONE(mallocx, mallocx, mallocx(SIZE, 0), dallocx(p, 0))
ONE(sdallocx, mallocx, mallocx(SIZE, 0), sdallocx(p, SIZE, 0))
TWO(rallocx, mallocx, 16, p = rallocx(mallocx(16, 0), SIZE, 0), dallocx(p, 0))
TWO(xallocx, mallocx, SIZE - 1, MUST(xallocx(p = mallocx(SIZE - 1, 0), SIZE, 0, 0) == SIZE), dallocx(p, 0))
FORM(xallocx_fails, mallocx, 1, SIZE, MUST(xallocx(p = mallocx(SIZE, 0), 9 * SIZE, 0, 0) == SIZE),
     dallocx(p, 0))

ONE(tc_malloc, tc_malloc, tc_malloc(SIZE), tc_free(p))
ONE(tc_sized, tc_malloc, tc_malloc_skip_new_handler(SIZE), tc_free_sized(p, SIZE))
ONE(tc_new, tc_malloc, tc_new_nothrow(SIZE, std::nothrow), tc_delete(p))

ONE(mi_malloc, mi_malloc, mi_malloc(SIZE), mi_free(p))
ONE(mi_zalloc, mi_malloc, mi_zalloc(SIZE), mi_cfree(p))
ONE(mi_new_n, mi_malloc, mi_new_n(SIZE / 8, 8), mi_free_size(p, SIZE))
ONE(mi_aligned, mi_malloc, mi_malloc_aligned(SIZE, 8192), mi_free_aligned(p, 8192))
ONE(mi_strdup, mi_malloc, mi_strdup(text), mi_free(p))
ONE(mi_reallocf_fails, mi_malloc, mi_malloc(SIZE), MUST(!mi_reallocf(p, huge)))
TWO(mi_recalloc, mi_malloc, 16, p = mi_recalloc(mi_zalloc(16), SIZE / 8, 8), mi_free(p))
TWO(mi_reallocarr, mi_malloc, 16, MUST((p = mi_malloc(16)) && mi_reallocarr(&p, SIZE / 8, 8) == 0),
    mi_free(p))

static void *heap;
TWO(mi_heap, mi_malloc, 16, (heap = mi_heap_new(), p = mi_heap_realloc(heap, mi_heap_malloc(heap, 16), SIZE)),
    (mi_heap_delete(heap), mi_free(p)))
ONE(mi_heap_destroy, mi_malloc, mi_heap_malloc(heap = mi_heap_new(), SIZE), mi_heap_destroy(heap))
ONE(mi_heap_destroy_aligned, mi_malloc, mi_heap_malloc_aligned(heap = mi_heap_new(), SIZE, 8192),
    mi_heap_destroy(heap))
ONE(mi_heap_destroy_offset, mi_malloc, mi_heap_malloc_aligned_at(heap = mi_heap_new(), SIZE, 64, 3),
    mi_heap_destroy(heap))

int main() {}
