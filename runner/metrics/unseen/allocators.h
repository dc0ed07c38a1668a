// Recognises the allocators and collectors that a module holds, though it may be stripped.
#ifndef TICKPROF_METRICS_UNSEEN_ALLOCATORS_H
#define TICKPROF_METRICS_UNSEEN_ALLOCATORS_H

#include "code/image/image.h"
#include "metrics/unseen/causes.h"

// For a module that takes memory from the kernel, or has a malloc. It may read all of its constants, so keep
// the answer. A runtime goes before the allocators that it has built in.
enum unseen_cause unseen_allocator_in(struct image *image);

// What an executable shows without such a sign: Go, or an allocator of Rust's other than the default.
enum unseen_cause unseen_allocator_of_executable(struct image *image);

#endif
