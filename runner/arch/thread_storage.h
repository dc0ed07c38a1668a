// Where a thread's thread-local variables lie.
#ifndef TICKPROF_ARCH_THREAD_STORAGE_H
#define TICKPROF_ARCH_THREAD_STORAGE_H

#include <stddef.h>
#include <stdint.h>

// From a copy of the words just before `end`, which is inside libc's descriptor of a thread. Zero if they do
// not show it.
uint64_t thread_storage_find_pointer(const uint64_t *words, size_t count, uint64_t end);

// From an offset from the thread pointer to one in the `size` bytes that are nearest to it, of which the
// executable's are the first. Not less than `size` where it is outside.
uint64_t thread_storage_offset(uint64_t offset, uint64_t size);

#endif
