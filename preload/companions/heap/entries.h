// Each allocator's ways to get, move and free a block. An entry is X(ALLOCATOR, NAME, SHAPE, ...), where a to
// f are the function's arguments:
//
//   ALLOCATE, size       Returns a block, or NULL
//   NEW                  The same for the size `a`, but may throw, or ask another module's malloc
//   ALLOCATE_INTO, size  Stores a block in *a, and returns zero if it did
//   COPY, condition      Returns a string, in a new block if the condition holds
//   FREE                 Frees `a`
//   FREE_MANY, call      May free blocks that only this call of bulk_frees.h can find
//   MOVE, old, size      As realloc
//   MOVE_OR_FREE, ...    The same, but frees the block if it fails
//   MOVE_OR_THROW, ...   The same, but throws if it fails
//   MOVE_INTO, size      Moves *a, and returns zero if it did
//   RESIZE, size         Tries to give `a` that size where it is, and returns the size that it has
//
// A name that the module lacks is passed over, and so is an alias of an earlier one. Aliases need no entry.
#ifndef TICKPROF_COMPANIONS_HEAP_ENTRIES_H
#define TICKPROF_COMPANIONS_HEAP_ENTRIES_H

// clang-format off
#define ENTRIES_OF_C(X, in)                                                                                  \
    X(in, malloc, ALLOCATE, a) X(in, calloc, ALLOCATE, a * b) X(in, realloc, MOVE, a, b) X(in, free, FREE)   \
    X(in, memalign, ALLOCATE, b) X(in, aligned_alloc, ALLOCATE, b) X(in, posix_memalign, ALLOCATE_INTO, c)   \
    X(in, valloc, ALLOCATE, a) X(in, pvalloc, ALLOCATE, a)                                                   \
    X(in, cfree, FREE) X(in, free_sized, FREE) X(in, free_aligned_sized, FREE)

// Plain, nothrow, aligned, and both; and for delete also sized, and sized and aligned. libstdc++'s and libc++'s
// call malloc and free, and so need no hooks.
#define ENTRIES_OF_CXX_FORM(X, in, new, delete)                                                              \
    X(in, new##m, NEW) X(in, new##mRKSt9nothrow_t, NEW)                                                      \
    X(in, new##mSt11align_val_t, NEW) X(in, new##mSt11align_val_tRKSt9nothrow_t, NEW)                        \
    X(in, delete##Pv, FREE) X(in, delete##PvRKSt9nothrow_t, FREE)                                            \
    X(in, delete##PvSt11align_val_t, FREE) X(in, delete##PvSt11align_val_tRKSt9nothrow_t, FREE)              \
    X(in, delete##Pvm, FREE) X(in, delete##PvmSt11align_val_t, FREE)
#define ENTRIES_OF_CXX(X, in) ENTRIES_OF_CXX_FORM(X, in, _Znw, _Zdl) ENTRIES_OF_CXX_FORM(X, in, _Zna, _Zda)

// Its reallocarray calls realloc.
#define ENTRIES_OF_GLIBC(X) ENTRIES_OF_C(X, glibc)

#define ENTRIES_OF_JEMALLOC(X)                                                                               \
    ENTRIES_OF_C(X, jemalloc) ENTRIES_OF_CXX(X, jemalloc)                                                    \
    X(jemalloc, mallocx, ALLOCATE, a) X(jemalloc, rallocx, MOVE, a, b) X(jemalloc, xallocx, RESIZE, b)       \
    X(jemalloc, dallocx, FREE) X(jemalloc, sdallocx, FREE)                                                   \
    X(jemalloc, mallctl, FREE_MANY, bulk_frees_before_mallctl((char *)a))                                    \
    X(jemalloc, mallctlbymib, FREE_MANY, bulk_frees_before_mallctlbymib((size_t *)a, b))

// Its other tc_ names are aliases.
#define ENTRIES_OF_TCMALLOC(X)                                                                               \
    ENTRIES_OF_C(X, tcmalloc) ENTRIES_OF_CXX(X, tcmalloc)                                                    \
    X(tcmalloc, tc_malloc_skip_new_handler, ALLOCATE, a) X(tcmalloc, tc_free_sized, FREE)                    \
    X(tcmalloc, sdallocx, FREE)

// What mimalloc has both as mi_NAME, and as mi_heap_NAME with a heap before the other arguments.
#define ENTRIES_OF_MIMALLOC_HEAP(X, in, mi, a, b, c)                                                         \
    X(in, mi##malloc, ALLOCATE, a) X(in, mi##malloc_small, ALLOCATE, a) X(in, mi##zalloc, ALLOCATE, a)       \
    X(in, mi##calloc, ALLOCATE, (a) * (b)) X(in, mi##mallocn, ALLOCATE, (a) * (b))                           \
    X(in, mi##malloc_aligned, ALLOCATE, a) X(in, mi##malloc_aligned_at, ALLOCATE, at_offset(a))              \
    X(in, mi##zalloc_aligned, ALLOCATE, a) X(in, mi##zalloc_aligned_at, ALLOCATE, at_offset(a))              \
    X(in, mi##calloc_aligned, ALLOCATE, (a) * (b))                                                           \
    X(in, mi##calloc_aligned_at, ALLOCATE, at_offset((a) * (b)))                                             \
    X(in, mi##realloc, MOVE, a, b) X(in, mi##reallocn, MOVE, a, product(b, c))                               \
    X(in, mi##reallocf, MOVE_OR_FREE, a, b)                                                                  \
    X(in, mi##rezalloc, MOVE, a, b) X(in, mi##recalloc, MOVE, a, product(b, c))                              \
    X(in, mi##realloc_aligned, MOVE, a, b) X(in, mi##realloc_aligned_at, MOVE, a, at_offset(b))              \
    X(in, mi##rezalloc_aligned, MOVE, a, b) X(in, mi##rezalloc_aligned_at, MOVE, a, at_offset(b))            \
    X(in, mi##recalloc_aligned, MOVE, a, product(b, c))                                                      \
    X(in, mi##recalloc_aligned_at, MOVE, a, at_offset(product(b, c)))                                        \
    X(in, mi##strdup, COPY, true) X(in, mi##strndup, COPY, true) X(in, mi##realpath, COPY, !(b))

#define ENTRIES_OF_MIMALLOC_AS(X, in)                                                                        \
    ENTRIES_OF_C(X, in) ENTRIES_OF_CXX(X, in)                                                                \
    ENTRIES_OF_MIMALLOC_HEAP(X, in, mi_, a, b, c) ENTRIES_OF_MIMALLOC_HEAP(X, in, mi_heap_, b, c, d)         \
    X(in, mi_zalloc_small, ALLOCATE, a) X(in, _aligned_malloc, ALLOCATE, b)                                  \
    X(in, mi_memalign, ALLOCATE, b) X(in, __libc_memalign, ALLOCATE, b) X(in, mi_aligned_alloc, ALLOCATE, b) \
    X(in, mi_valloc, ALLOCATE, a) X(in, __libc_valloc, ALLOCATE, a)                                          \
    X(in, mi_pvalloc, ALLOCATE, a) X(in, __libc_pvalloc, ALLOCATE, a)                                        \
    X(in, mi_posix_memalign, ALLOCATE_INTO, c) X(in, __posix_memalign, ALLOCATE_INTO, c)                     \
    X(in, mi_new, ALLOCATE, a) X(in, mi_new_nothrow, ALLOCATE, a) X(in, mi_new_n, ALLOCATE, a * b)           \
    X(in, mi_new_aligned, ALLOCATE, a) X(in, mi_new_aligned_nothrow, ALLOCATE, a)                            \
    X(in, mi_heap_alloc_new, ALLOCATE, b) X(in, mi_heap_alloc_new_n, ALLOCATE, b * c)                        \
    X(in, strdup, COPY, true) X(in, strndup, COPY, true) X(in, mi_mbsdup, COPY, true)                        \
    X(in, mi_new_realloc, MOVE_OR_THROW, a, b) X(in, mi_new_reallocn, MOVE_OR_THROW, a, product(b, c))       \
    X(in, mi_reallocarray, MOVE, a, product(b, c)) X(in, reallocarray, MOVE, a, product(b, c))               \
    X(in, mi_reallocarr, MOVE_INTO, product(b, c)) X(in, reallocarr, MOVE_INTO, product(b, c))               \
    X(in, mi_aligned_recalloc, MOVE, a, product(b, c))                                                       \
    X(in, mi_aligned_offset_recalloc, MOVE, a, at_offset(product(b, c)))                                     \
    X(in, mi_heap_destroy, FREE_MANY, bulk_frees_before_heap_destroy((void *)a))                             \
    X(in, reallocf, MOVE_OR_FREE, a, b) X(in, mi_expand, MOVE, a, b) X(in, mi__expand, MOVE, a, b)           \
    X(in, mi_free, FREE) X(in, mi_cfree, FREE) X(in, vfree, FREE)                                            \
    X(in, mi_free_size, FREE) X(in, mi_free_aligned, FREE) X(in, mi_free_size_aligned, FREE)
#define ENTRIES_OF_MIMALLOC(X) ENTRIES_OF_MIMALLOC_AS(X, mimalloc)
// clang-format on

#endif
