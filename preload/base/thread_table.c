#include "base/thread_table.h"

static struct thread_entry entries[4096];
static _Atomic size_t used;

struct thread_entry *thread_table_first(void) {
    return entries;
}

struct thread_entry *thread_table_end(void) {
    return entries + used;
}

static struct thread_entry *claim(void) {
    for (size_t index = 0; index < COUNT_OF(entries); index++) {
        int nobody = 0;
        if (entries[index].tid || !atomic_compare_exchange_strong(&entries[index].tid, &nobody, thread.tid))
            continue;
        for (size_t count = used;
             count <= index && !atomic_compare_exchange_weak(&used, &count, index + 1);) {
        }
        return &entries[index];
    }
    return NULL;
}

void thread_table_enter(void) {
    if (thread.entry) return;
    struct thread_entry *entry = thread.tid > 0 ? claim() : NULL;
    if (entry) {
        entry->intact_from = entry->stack_start = thread.stack.start;
        entry->stack_end = thread.stack.end;
    } else {
        entry = &thread.unlisted_entry;
        entry->intact_from = UINTPTR_MAX; // Nobody will tell it of a hole.
    }
    thread.entry = entry;
}

static void free_entry(struct thread_entry *entry) {
    entry->stack_end = 0;
    entry->timer = 0;
    entry->is_shielded = false;
    entry->reading = STACK_NOT_READ;
    entry->tid = 0;
}

void thread_table_leave(void) {
    struct thread_entry *entry = thread.entry;
    thread.entry = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    if (entry) free_entry(entry);
}

void thread_table_after_fork_in_child(void) {
    for (struct thread_entry *entry = entries; entry < thread_table_end(); entry++)
        if (entry->tid && entry != thread.entry) free_entry(entry);
    if (!thread.entry) return;
    thread.entry->tid = thread.tid;
    thread.entry->timer = 0;
}
