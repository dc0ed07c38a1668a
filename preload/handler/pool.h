// The writer's side of the pool (wire/pool.h). Safe on any thread, in handlers, and before the library has
// started.
#ifndef TICKPROF_HANDLER_POOL_H
#define TICKPROF_HANDLER_POOL_H

#include "handler/state.h"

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

bool pool_is_paused(void);

// Keeps the pool mapped until pool_leave. NULL, with no need to leave, unless the runner is collecting.
struct wire_pool *pool_enter(void);
void pool_leave(void);

// When the runner last looked at the pool, and how long ago that is. Zero without a pool.
uint64_t pool_heartbeat_ns(void);
uint64_t pool_runner_silence_ns(void);

// The time, in order with that of the records so far.
uint64_t pool_now_ns(void);

// Call when the process may have entered a time namespace. Its next record does that too.
void pool_align_clock(void);

// Call before the program makes the precise clock unsafe to read.
void pool_use_coarse_clock(void);

// False where the runner has none for this process.
bool pool_read_stack_hint(struct wire_stack_hint *hint);

// Claims a record and fills in its header, for this process and thread. The rest holds garbage.
// NULL if nothing is being collected, or if there is no room, which is counted. Publish what you claim.
void *pool_claim(enum wire_type type, size_t size);

// The same, for a caller that will try again with less: a lack of room is not counted.
void *pool_try_claim(enum wire_type type, size_t size);

// The same, for what must not crowd out events: it takes only from the first half of their room.
void *pool_claim_detail(enum wire_type type, size_t size);

void pool_publish(struct wire_record *record);

// Sends a record that is only a header.
void pool_send(enum wire_type type);
void pool_send_gap(enum wire_gap_cause cause);

#endif
