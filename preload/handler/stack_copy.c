#include "handler/stack_copy.h"

#include "base/thread_table.h"

#include <sys/uio.h>

enum { MAX_HOLE_PAGES = 64, WAIT_STEP_NS = 20 * 1000, WAIT_STEPS = 100 * 1000 };

static _Atomic int holes_under_way;
static _Atomic uint64_t holes_begun;

static void set_reading(enum stack_reading reading) {
    if (thread.entry) thread.entry->reading = reading;
}

void stack_copy_begin(void) { set_reading(STACK_READ_DIRECTLY); }

void stack_copy_end(void) {
    if (thread.entry) atomic_store_explicit(&thread.entry->reading, STACK_NOT_READ, memory_order_release);
}

bool stack_copy_is_intact(uintptr_t address) { return thread.entry && address >= thread.entry->intact_from; }

uintptr_t stack_copy_readable_end(uintptr_t pointer) {
    bool is_own = range_holds(thread.stack, pointer) && stack_copy_is_intact(pointer);
    return is_own ? thread.stack.end : page_end(pointer);
}

// These two return how much was readable, from the start.
static long copy_by_kernel(void *to, uintptr_t from, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    long copied = SYS(process_vm_readv, thread.tid, &local, 1, &remote, 1, 0);
    return copied == -EFAULT ? 0 : copied;
}

static long copy_by_probing(char *to, uintptr_t from, size_t size) {
    size_t copied = 0;
    while (copied < size && sys_probe((const void *)(from + copied)) == -EINVAL) {
        size_t part = page_end(from + copied + 1) - from - copied;
        if (part > size - copied) part = size - copied;
        bytes_copy(to + copied, (const void *)(from + copied), part);
        copied += part;
    }
    return (long)copied;
}

// Where process_vm_readv is refused, a page might go between its probe and its copy. The hooks wait for us,
// but libc unmaps unseen, so of an unknown stack only the stack pointer's own page is safe.
static size_t copy_readable(char *to, uintptr_t from, size_t size, enum stack_kind kind) {
    long copied = copy_by_kernel(to, from, size);
    if (copied >= 0) return (size_t)copied;
    size_t first_page = page_end(from + 1) - from;
    set_reading(STACK_READ_BY_PROBING);
    if (kind == STACK_UNKNOWN)
        copied = copy_by_probing(to, from, first_page);
    else if (!holes_under_way)
        copied = copy_by_probing(to, from, size);
    set_reading(STACK_READ_DIRECTLY);
    return copied < 0 ? SIZE_MAX : (size_t)copied;
}

size_t stack_copy(void *to, uintptr_t from, size_t size, enum stack_kind kind) {
    if (kind == STACK_OF_KERNEL ||
        (kind == STACK_OF_THREAD && !thread.may_have_old_holes && stack_copy_is_intact(from))) {
        bytes_copy(to, (const void *)from, size);
        return size;
    }
    size_t done = 0;
    for (int holes = 0; done < size; holes++) {
        size_t copied = copy_readable((char *)to + done, from + done, size - done, kind);
        if (copied == SIZE_MAX) break;
        done += copied;
        if (kind == STACK_UNKNOWN || holes == MAX_HOLE_PAGES) break;
        for (uintptr_t end = page_end(from + done + 1); done < size && from + done < end; done++)
            ((uint8_t *)to)[done] = UINT8_MAX;
    }
    return done;
}

// A handler always ends, so the limit matters only in a child that we do not know to be one.
static void wait_while(const struct thread_entry *entry, enum stack_reading reading) {
    for (int step = 0; step < WAIT_STEPS && entry->reading >= reading; step++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
}

void stack_copy_before_hole(struct range hole) {
    holes_under_way++;
    holes_begun++;
    for (struct thread_entry *entry = thread_table_first(), *end = thread_table_end(); entry < end; entry++) {
        bool is_hit = range_overlaps(hole, (struct range){entry->stack_start, entry->stack_end});
        for (uintptr_t from = entry->intact_from; is_hit && hole.end > from;)
            if (atomic_compare_exchange_weak(&entry->intact_from, &from, hole.end)) break;
        wait_while(entry, is_hit ? STACK_READ_DIRECTLY : STACK_READ_BY_PROBING);
    }
}

void stack_copy_after_hole(void) { holes_under_way--; }

uint64_t stack_copy_count_holes(void) { return holes_begun; }

void stack_copy_after_fork_in_child(void) { holes_under_way = 0; }
