// Whether this process has a pool (wire/pool.h), and who is using it. Safe on any thread, in handlers, and
// before the library has started.
#ifndef TICKPROF_TRANSPORT_POOL_H
#define TICKPROF_TRANSPORT_POOL_H

#include "base/state.h"

// For a thread between pool_enter and pool_leave. It changes only while the pool is closed and idle.
extern __attribute__((visibility("hidden"))) struct pool_mapping {
    struct wire_pool *start;
    size_t size;
} pool_mapping;

// Starts to use the first `size` bytes of a pool, which need not be all of it.
void pool_open(struct wire_pool *mapped, size_t size);

// Closes the pool until the next pool_open, with no thread left in it. False, and no change, if one stays.
bool pool_begin_resizing(void);

// True once collection is over. While the pool is only closed to be resized, it is false.
bool pool_has_ended(void);

// Stops using the pool and returns it, or NULL. Other threads may still be in it: see pool_is_idle.
struct wire_pool *pool_close(void);
bool pool_is_idle(void);

// In the child of a fork, where the other threads' writes never end.
void pool_forget_writers(void);

// False without a pool, and once the runner has detached or died.
bool pool_is_collecting(void);

bool pool_takes_samples(void); // The same, in a program that is sampled and not only followed.
bool pool_is_paused(void);

// Keeps the pool mapped until pool_leave. NULL, with no need to leave, unless the runner is collecting.
struct wire_pool *pool_enter(void);
struct wire_pool *pool_enter_even_if_ended(void);
void pool_leave(void);

// When the runner last scanned the pool. Zero without a pool.
uint64_t pool_heartbeat_ns(void);

// False where the runner has none for this process.
bool pool_read_stack_hint(struct wire_stack_hint *hint);

#endif
