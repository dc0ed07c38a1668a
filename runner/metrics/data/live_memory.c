#include "metrics/data/live_memory.h"

#include "arch/thread_storage.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SEEN = 256, DESCRIPTOR_WORDS = 128 };

// Unlike process_vm_readv, this does not wait for a program that serves its own page faults.
bool live_memory_read(int pid, uint64_t address, void *bytes, size_t size) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int memory = pid ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (memory < 0) return false;
    bool is_read = pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
    close(memory);
    return is_read;
}

bool live_memory_read_steady(struct map *seen, int pid, uint64_t address, uint64_t *pointer) {
    uint64_t earlier = map_get(seen, MAP_KEY(address, 0));
    if (!live_memory_read(pid, address, pointer, sizeof *pointer) || !*pointer)
        return (*pointer = earlier) != 0;
    if (!earlier && seen->count == MAX_SEEN) map_free(seen);
    map_put(seen, MAP_KEY(address, 0), *pointer);
    return !earlier || earlier == *pointer;
}

// No sample has it, but the kernel tells where the thread's list of robust locks is, which is in its
// descriptor.
uint64_t live_memory_find_thread_pointer(int pid, int tid) {
    uint64_t list, size, words[DESCRIPTOR_WORDS];
    if (tid <= 0 || syscall(SYS_get_robust_list, tid, &list, &size) != 0 ||
        !live_memory_read(pid, list - sizeof words, words, sizeof words))
        return 0;
    return thread_storage_find_pointer(words, DESCRIPTOR_WORDS, list);
}
