#include "arch/thread_storage.h"

// The descriptor starts at the thread pointer, and its first and third words point at it.
uint64_t thread_storage_find_pointer(const uint64_t *words, size_t count, uint64_t end) {
    for (size_t index = 0; index + 2 < count; index++) {
        uint64_t address = end - (count - index) * sizeof *words;
        if (words[index] == address && words[index + 2] == address) return address;
    }
    return 0;
}

uint64_t thread_storage_offset(uint64_t offset, uint64_t size) { return offset + size; }
