#include "companions/heap/tag_memory.h"

#include "common/bare/sys.h"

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

size_t tag_memory_room(void) {
    uint64_t space = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
    size_t allowed = (space < data ? space : data) / SHARE_OF_LIMIT, taken = mapped;
    return allowed > taken ? allowed - taken : 0;
}

void *tag_memory_map(size_t size) {
    if (has_failed) return NULL;
    long memory = -ENOMEM;
    if (!host->is_refused(SYS_mmap) && size <= tag_memory_room())
        memory =
            SYS(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory < 0) {
        has_failed = true;
        return NULL;
    }
    mapped += size;
    return (void *)memory;
}

void tag_memory_unmap(void *memory, size_t size) {
    if (!host->is_refused(SYS_munmap) && SYS(munmap, memory, size) == 0) mapped -= size;
}
