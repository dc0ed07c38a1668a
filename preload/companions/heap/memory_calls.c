#include "companions/heap/memory_calls.h"

#include "common/bare/sys.h"
#include "companions/heap/allocators.h"
#include "companions/heap/unseen.h"

#include <sys/mman.h>
#include <sys/stat.h>

// Python's arenas are at least this large. The stack of its frames, which it maps whatever PYTHONMALLOC says,
// is smaller.
enum { LEAST_ARENA_BYTES = 256 * 1024 };

enum { DEVICE_ZERO = 1 << 8 | 5 }; // Its major and minor number.

static const struct host *host;

void memory_calls_start(const struct host *given) {
    host = given;
    areas_start(host);
}

static struct range range_of(uintptr_t address, long size) {
    return (struct range){address, address + (uintptr_t)size};
}

static bool is_dev_zero(int descriptor) {
    struct stat status = {0};
    return !host->is_refused(SYS_fstat) && SYS(fstat, descriptor, &status) == 0 && S_ISCHR(status.st_mode) &&
           status.st_rdev == DEVICE_ZERO;
}

static void end_mmap(const struct memory_call *call, uintptr_t address) {
    struct range range = range_of(address, call->arguments[1]);
    const void *caller = (const void *)call->site.caller;
    int protection = (int)call->arguments[2], flags = (int)call->arguments[3];
    if (allocators_own_code(caller) || !(flags & MAP_ANONYMOUS || is_dev_zero((int)call->arguments[4]))) {
        areas_map_foreign(range);
        return;
    }
    if (!(flags & MAP_SHARED) && range.end - range.start >= LEAST_ARENA_BYTES)
        unseen_report(WIRE_UNSEEN_ARENA, caller);
    areas_map(range, protection, flags, call->site);
}

static void end_mremap(const struct memory_call *call, uintptr_t address) {
    struct range before = range_of((uintptr_t)call->arguments[0], call->arguments[1]),
                 after = range_of(address, call->arguments[2]);
    if (after.start == before.start && after.end <= before.end) {
        areas_unmap((struct range){after.end, before.end}, call->last_serial);
        return;
    }
    if (!(call->arguments[3] & MREMAP_DONTUNMAP)) areas_unmap(before, call->last_serial);
    if (call->has_source)
        areas_map_like(after, &call->source, call->site);
    else
        areas_map_foreign(after);
}

void memory_call_begin(struct memory_call *call) {
    call->last_serial = areas_last_serial();
    call->has_source = call->number == SYS_mremap && !allocators_own_code((const void *)call->site.caller) &&
                       areas_find((uintptr_t)call->arguments[0], &call->source);
}

void memory_call_end(const struct memory_call *call, uintptr_t result) {
    struct range given = range_of((uintptr_t)call->arguments[0], call->arguments[1]);
    switch (call->number) {
    case SYS_mmap: end_mmap(call, result); break;
    case SYS_mremap: end_mremap(call, result); break;
    case SYS_munmap: areas_unmap(given, call->last_serial); break;
    default: areas_protect(given, (int)call->arguments[2], call->site);
    }
}
