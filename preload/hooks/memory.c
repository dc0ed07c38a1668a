#include "hooks/memory.h"

#include "base/subscribers.h"
#include "code/data_files.h"
#include "code/mappings.h"
#include "handler/stack_copy.h"
#include "hooks/hook.h"

#include <stdarg.h>
#include <sys/mman.h>

enum { ADVICE_GUARD_INSTALL = 102 }; // New in Linux 6.13.

static struct range range_of(long address, long size) {
    return (struct range){(uintptr_t)address, page_end((uintptr_t)address + (uintptr_t)size)};
}

// The arguments of a call as the kernel takes them.
struct change {
    long number, address, size, third, fourth, fifth, sixth;
};

static int make_hole(struct range range) {
    stack_copy_before_hole(range);
    return 1;
}

static int unmap(struct range range) {
    subscribers_before_unmap();
    mappings_replace(range);
    data_files_remove(range);
    return make_hole(range);
}

// Returns the number of holes that the call may make.
static inline int begin_change(const struct change *change) {
    struct range range = range_of(change->address, change->size);
    switch (change->number) {
    case SYS_mmap: return change->fourth & MAP_FIXED ? unmap(range) : 0;
    case SYS_munmap: return unmap(range);
    case SYS_mremap:
        data_files_remove(range);
        return make_hole(range) +
               (change->fourth & MREMAP_FIXED ? unmap(range_of(change->fifth, change->third)) : 0);
    case SYS_madvise: return (int)change->third == ADVICE_GUARD_INSTALL ? make_hole(range) : 0;
    default:
        if (change->third & PROT_EXEC) mappings_note_executable(range);
        // A signal handler has the right to no protection key.
        return change->number == SYS_pkey_mprotect || !(change->third & (PROT_READ | PROT_WRITE))
                   ? make_hole(range)
                   : 0;
    }
}

// `next` is libc's function for the call, or syscall().
static inline long change_memory(enum next_index next, struct change change) {
    long (*function)(long, ...) = (long (*)(long, ...))next_functions[next];
    int holes = begin_change(&change);
    long result = next == NEXT_syscall ? function(change.number, change.address, change.size, change.third,
                                                  change.fourth, change.fifth, change.sixth)
                                       : function(change.address, change.size, change.third, change.fourth,
                                                  change.fifth, change.sixth);
    while (holes--) stack_copy_after_hole();
    if (change.number == SYS_mmap && result != -1 && (change.third & PROT_EXEC))
        mappings_add(range_of(result, change.size), change.fourth & MAP_ANONYMOUS ? -1 : (int)change.fifth,
                     change.sixth);
    else if (change.number == SYS_mmap && result != -1 && !(change.fourth & MAP_ANONYMOUS))
        data_files_add(range_of(result, change.size), (int)change.fifth);
    return result;
}

long hooks_memory_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return change_memory(NEXT_syscall, (struct change){number, a, b, c, d, e, f});
}

#define CHANGE(name, address, size, c, d, e, f)                                                              \
    change_memory(NEXT_##name, (struct change){SYS_##name, (long)(address), (long)(size), c, d, e, f})

HOOK void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset) {
    return (void *)CHANGE(mmap, address, size, protection, flags, descriptor, offset);
}

HOOK int munmap(void *address, size_t size) { return (int)CHANGE(munmap, address, size, 0, 0, 0, 0); }

HOOK void *mremap(void *address, size_t size, size_t new_size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    long new_address = va_arg(rest, long);
    va_end(rest);
    return (void *)CHANGE(mremap, address, size, (long)new_size, flags, new_address, 0);
}

HOOK int mprotect(void *address, size_t size, int protection) {
    return (int)CHANGE(mprotect, address, size, protection, 0, 0, 0);
}

HOOK int pkey_mprotect(void *address, size_t size, int protection, int key) {
    return (int)CHANGE(pkey_mprotect, address, size, protection, key, 0, 0);
}

HOOK int madvise(void *address, size_t size, int advice) {
    return (int)CHANGE(madvise, address, size, advice, 0, 0, 0);
}
