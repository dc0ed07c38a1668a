#include "metrics/data/live_memory.h"

#include "arch/thread_storage.h"
#include "os/proc_mem.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_SEEN = 256, DESCRIPTOR_WORDS = 128 };

bool live_memory_read_steady(struct map *seen, int pid, uint64_t address, uint64_t *pointer) {
    uint64_t earlier = map_get(seen, MAP_KEY(address, 0));
    if (!proc_mem_read(pid, address, pointer, sizeof *pointer) || !*pointer) return (*pointer = earlier) != 0;
    if (!earlier && seen->count == MAX_SEEN) map_free(seen);
    map_put(seen, MAP_KEY(address, 0), *pointer);
    return !earlier || earlier == *pointer;
}

// No sample has it, but the kernel tells where the thread's list of robust locks is, which is in its
// descriptor.
uint64_t live_memory_find_thread_pointer(int pid, int tid) {
    uint64_t list, size, words[DESCRIPTOR_WORDS];
    if (tid <= 0 || syscall(SYS_get_robust_list, tid, &list, &size) != 0 ||
        !proc_mem_read(pid, list - sizeof words, words, sizeof words))
        return 0;
    return thread_storage_find_pointer(words, DESCRIPTOR_WORDS, list);
}
