#include "companions/heap/tag_memory.h"

#include "common/bare/sys.h"
#include "companions/heap/far_address.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { SHARE_OF_LIMIT = 32 };

static const struct host *host;
static _Atomic size_t mapped;
static _Atomic bool has_failed;

void tag_memory_start(const struct host *given) { host = given; }

static uint64_t limit_of(int resource) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    if (!host->is_refused(SYS_prlimit64)) SYS(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static bool has_room(size_t size) {
    uint64_t space = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
    return mapped + size <= (space < data ? space : data) / SHARE_OF_LIMIT;
}

void *tag_memory_create(void *_Atomic *link, size_t size) {
    if (has_failed) return NULL;
    long address = -ENOMEM;
    if (!host->is_refused(SYS_mmap) && has_room(size))
        address = SYS(mmap, far_address_take(size), size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0) {
        has_failed = true;
        return NULL;
    }
    void *other = NULL;
    if (atomic_compare_exchange_strong(link, &other, (void *)address)) {
        mapped += size;
        return (void *)address;
    }
    if (!host->is_refused(SYS_munmap)) SYS(munmap, address, size);
    return other;
}
