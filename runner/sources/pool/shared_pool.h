// The runner's side of a pool (wire/pool.h). Any byte of it may change at any time, so nothing in it is
// trusted.
#ifndef TICKPROF_SOURCES_POOL_SHARED_POOL_H
#define TICKPROF_SOURCES_POOL_SHARED_POOL_H

#include "sources/source.h"

struct shared_pool;

// Enough for every CPU that the program may use.
uint64_t shared_pool_suggested_size(int64_t samples_per_tick);

// Create and free all pools on one thread that lives as long as the run: its death tells the processes to
// stop.
struct shared_pool *shared_pool_create(const struct wire_settings *settings, struct error *error);
void shared_pool_free(struct shared_pool *pool);

// -1 for a pool that cannot be handed over a socket.
int shared_pool_descriptor(const struct shared_pool *pool);
void shared_pool_describe(const struct shared_pool *pool, struct wire_ticket *ticket);

struct wire_fine_table *shared_pool_fine_table(const struct shared_pool *pool);

// Tells the processes to stop, for good. Any thread.
void shared_pool_detach(struct shared_pool *pool);

// Any thread.
void shared_pool_clear_files_in_flight(struct shared_pool *pool);

// Any thread. For a batch that the recorder has finished.
void shared_pool_take_answers(struct shared_pool *pool, const struct batch *batch);

// As in source.h, and for one thread at a time.
void shared_pool_read_pause(struct shared_pool *pool, bool *is_paused);
void shared_pool_set_paused(struct shared_pool *pool, bool is_paused, bool overrides);

// Moves the finished records into the batch. Returns the share of the fuller zone that was in use, 0 to 1.
// One thread at a time.
double shared_pool_drain(struct shared_pool *pool, const struct drain_limits *limits, struct batch *batch);

#endif
