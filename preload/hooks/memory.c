// Code that the program maps by itself, and memory that it takes away, which may be part of a stack.
#include "handler/pool.h"
#include "handler/python.h"
#include "handler/stack_copy.h"
#include "hooks/hooks.h"
#include "modules.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { ADVICE_GUARD_INSTALL = 102 }; // New in Linux 6.13.

// Where such code may be, so that other calls to munmap cost nothing. Once these are used up, the nearest
// grows.
static struct { _Atomic uintptr_t start, end; } code_ranges[16];
static _Atomic size_t code_range_count;

static struct range range_of(const void *address, size_t size) {
    return (struct range){(uintptr_t)address, page_end((uintptr_t)address + size)};
}

static size_t ranges_in_use(void) {
    size_t count = code_range_count;
    return count < COUNT_OF(code_ranges) ? count : COUNT_OF(code_ranges);
}

static bool may_hold_code(struct range range) {
    for (size_t index = 0, count = ranges_in_use(); index < count; index++)
        if (range_overlaps(range, (struct range){code_ranges[index].start, code_ranges[index].end}))
            return true;
    return false;
}

static void remember_code(struct range range) {
    size_t nearest = 0;
    uintptr_t least_growth = UINTPTR_MAX;
    for (size_t index = 0, count = ranges_in_use(); index < count; index++) {
        uintptr_t start = code_ranges[index].start, end = code_ranges[index].end;
        uintptr_t growth =
            (range.start < start ? start - range.start : 0) + (range.end > end ? range.end - end : 0);
        if (!growth) return;
        if (growth < least_growth) nearest = index, least_growth = growth;
    }
    size_t unused = code_range_count < COUNT_OF(code_ranges) ? code_range_count++ : COUNT_OF(code_ranges);
    size_t index = unused < COUNT_OF(code_ranges) ? unused : nearest;
    if (index == unused || range.start < code_ranges[index].start) code_ranges[index].start = range.start;
    if (range.end > code_ranges[index].end) code_ranges[index].end = range.end;
}

static bool is_sampling(void) { return self.verdict == WIRE_SAMPLED && pool_is_collecting(); }

__attribute__((noinline)) static void send_mapping(struct range range, int descriptor, off_t offset) {
    struct wire_code code = {.start = range.start, .end = range.end, .kind = WIRE_CODE_ANONYMOUS};
    char link[32], path[1024];
    long length = 0;
    if (descriptor >= 0) {
        text_append_decimal(text_append(link, "/proc/self/fd/"), (uint32_t)descriptor);
        length = SYS(readlinkat, AT_FDCWD, link, path, sizeof path);
        if (length <= 0 || length == sizeof path) return;
        code.kind = WIRE_CODE_MAPPED;
        code.position = (uint64_t)offset;
    }
    path[length] = '\0';
    modules_send_code(&code, path);
}

// Call stack_copy_after_hole next.
static void before_unmapping(struct range range) {
    python_before_unmapping();
    stack_copy_before_hole(range);
    if (may_hold_code(range)) modules_send_removal(range);
}

HOOK void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    if (flags & MAP_FIXED) before_unmapping(range_of(address, size));
    void *mapped = NEXT(mmap)(address, size, protection, flags, descriptor, offset);
    if (flags & MAP_FIXED) stack_copy_after_hole();
    if (mapped != MAP_FAILED && (protection & PROT_EXEC) && is_sampling()) {
        remember_code(range_of(mapped, size));
        send_mapping(range_of(mapped, size), flags & MAP_ANONYMOUS ? -1 : descriptor, offset);
    }
    return mapped;
}

HOOK int munmap(void *address, size_t size) {
    before_unmapping(range_of(address, size));
    int result = NEXT(munmap)(address, size);
    stack_copy_after_hole();
    return result;
}

HOOK void *mremap(void *address, size_t size, size_t new_size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *new_address = va_arg(rest, void *);
    va_end(rest);
    stack_copy_before_hole(range_of(address, size));
    stack_copy_before_hole(flags & MREMAP_FIXED ? range_of(new_address, new_size) : (struct range){0});
    void *moved = NEXT(mremap)(address, size, new_size, flags, new_address);
    stack_copy_after_hole();
    stack_copy_after_hole();
    return moved;
}

// The runner finds code that is made executable in /proc, but has to hear of its end.
HOOK int mprotect(void *address, size_t size, int protection) {
    bool makes_hole = !(protection & (PROT_READ | PROT_WRITE));
    if (protection & PROT_EXEC) remember_code(range_of(address, size));
    if (makes_hole) stack_copy_before_hole(range_of(address, size));
    int result = NEXT(mprotect)(address, size, protection);
    if (makes_hole) stack_copy_after_hole();
    return result;
}

// A signal handler has the right to no key.
HOOK int pkey_mprotect(void *address, size_t size, int protection, int key) {
    if (protection & PROT_EXEC) remember_code(range_of(address, size));
    stack_copy_before_hole(range_of(address, size));
    int result = NEXT(pkey_mprotect)(address, size, protection, key);
    stack_copy_after_hole();
    return result;
}

HOOK int madvise(void *address, size_t size, int advice) {
    if (advice != ADVICE_GUARD_INSTALL) return NEXT(madvise)(address, size, advice);
    stack_copy_before_hole(range_of(address, size));
    int result = NEXT(madvise)(address, size, advice);
    stack_copy_after_hole();
    return result;
}
