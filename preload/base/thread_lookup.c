#include "base/thread_lookup.h"

enum { BLOCK_BITS = 16, CACHE_SIZE = 1021 };

struct wire_placed_threads placed_thread_list;
struct placed_thread placed_threads[WIRE_MAX_THREADS];

static struct placed_thread *_Atomic by_stack[CACHE_SIZE];

static struct placed_thread *_Atomic *cached_for(uintptr_t address) {
    return &by_stack[(address >> BLOCK_BITS) % CACHE_SIZE];
}

struct placed_thread *thread_lookup_find(int tid) {
    for (size_t index = 0, used = placed_thread_list.used; tid > 0 && index < used; index++)
        if (atomic_load_explicit(&placed_thread_list.entries[index].tid, memory_order_acquire) == tid)
            return &placed_threads[index];
    return NULL;
}

struct placed_thread *thread_lookup_by_timer(int timer) {
    for (size_t index = 0, used = placed_thread_list.used; index < used; index++)
        if (placed_threads[index].state.unlisted_entry.timer == timer + 1) return &placed_threads[index];
    return NULL;
}

void thread_lookup_begin_tick(struct placed_thread *placed, struct range stack) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    placed->handler_stack = stack;
    atomic_store_explicit(cached_for(here), placed, memory_order_relaxed);
    atomic_store_explicit(cached_for(here - (1 << BLOCK_BITS)), placed, memory_order_relaxed);
}

#if IS_PLACED
struct thread_state *thread_lookup_own(void) {
    static struct thread_state stranger;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct placed_thread *placed = atomic_load_explicit(cached_for(here), memory_order_relaxed);
    if (!placed || !range_holds(placed->handler_stack, here))
        placed = thread_lookup_find((int)SYS(gettid, 0));
    return placed ? &placed->state : &stranger;
}
#endif
