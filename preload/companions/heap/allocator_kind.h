#ifndef TICKPROF_COMPANIONS_HEAP_ALLOCATOR_KIND_H
#define TICKPROF_COMPANIONS_HEAP_ALLOCATOR_KIND_H

enum allocator_kind {
    ALLOCATOR_GLIBC,
    ALLOCATOR_JEMALLOC,
    ALLOCATOR_TCMALLOC,
    ALLOCATOR_MIMALLOC,

    // These have no hooks. Either may only be a wrapper: what it passes on to one of the above is seen there.
    ALLOCATOR_IN_EXECUTABLE,
    ALLOCATOR_IN_LIBRARY,
};

#endif
