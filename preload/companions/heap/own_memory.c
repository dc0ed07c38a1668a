#include "companions/heap/own_memory.h"

#include "common/bare/sys.h"
#include "companions/heap/far_address.h"

#include <sys/mman.h>

#define ALLOWED_SYS(name, ...) (ledger_host->is_refused(SYS_##name) ? -EPERM : SYS(name, __VA_ARGS__))

enum { POPULATE_WRITE = 23 }; // MADV_POPULATE_WRITE, from Linux 5.14, which older headers lack.

const struct host *ledger_host;

static _Atomic bool is_inherited; // Some of it, since MADV_WIPEONFORK takes Linux 4.14.

void own_memory_adopt(void *start, size_t size) {
    if (ALLOWED_SYS(madvise, start, size, MADV_WIPEONFORK) != 0) is_inherited = true;
}

void *own_memory_map(size_t size) {
    long address = ALLOWED_SYS(mmap, far_address_take(size), size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0) return NULL;
    own_memory_adopt((void *)address, size);
    return (void *)address;
}

void own_memory_unmap(void *start, size_t size) { ALLOWED_SYS(munmap, start, size); }

void own_memory_populate(void *start, size_t size) { ALLOWED_SYS(madvise, start, size, POPULATE_WRITE); }

void own_memory_clear(void *start, size_t size) {
    if (!is_inherited || ALLOWED_SYS(madvise, start, size, MADV_DONTNEED) == 0) return;
    for (volatile char *byte = start; size--; byte++) *byte = 0;
}
