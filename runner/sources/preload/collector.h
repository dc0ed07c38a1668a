// Owns the pools, drains them on a thread that does nothing slower, and queues their events in order of time.
#ifndef TICKPROF_SOURCES_PRELOAD_COLLECTOR_H
#define TICKPROF_SOURCES_PRELOAD_COLLECTOR_H

#include "sources/preload/shared_pool.h"

#include <sys/types.h>

struct collector;

// Creates the pool of the runner's own user. The calling thread is "the main thread" below.
struct collector *collector_create(const struct wire_settings *settings, const struct wire_ticket *ticket,
                                   struct error *error);
void collector_free(struct collector *collector);

// Main thread. Each user has a pool of its own, made at the first request. NULL past the limit on users.
struct shared_pool *collector_pool_of(struct collector *collector, uid_t user);

// `is_keen` is as in run_queue.h.
bool collector_start(struct collector *collector, bool is_keen, struct error *error);

// Any thread. Adds an event that the runner has made, stamped with the present time.
void collector_post(struct collector *collector, const struct wire_record *record);

// Any thread. For the whole tree, at once.
void collector_set_paused(struct collector *collector, bool is_paused);

// Any thread. Tells the processes to stop sending.
void collector_detach(struct collector *collector);

enum collector_state { COLLECTOR_RUNNING, COLLECTOR_PAUSED, COLLECTOR_DETACHED };
enum collector_state collector_state(struct collector *collector);

// Any thread. Detaches, and has the stream of batches end with what is left.
void collector_end(struct collector *collector);

// Main thread. The same, and waits for the last batch to be queued.
void collector_stop(struct collector *collector);

// Waits for the next batch; an empty one comes now and then. NULL after the last. Takes back `finished`, if
// any.
struct batch *collector_next(struct collector *collector, struct batch *finished);

#endif
