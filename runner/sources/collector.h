// Gathers the events of a run's sources on a thread that does nothing slower, and queues them in batches, in
// order of time. It also holds whether the collection is paused or over.
#ifndef TICKPROF_SOURCES_COLLECTOR_H
#define TICKPROF_SOURCES_COLLECTOR_H

#include "sources/source.h"

// Borrows the set. The calling thread is "the main thread" below.
struct collector *collector_create(const source_set *sources);
void collector_free(struct collector *collector);

// `polls_often` is as in run_queue.h.
bool collector_start(struct collector *collector, bool polls_often, struct error *error);

// Any thread. Adds a copy of an event that the runner has made, stamped with the present time.
void collector_post(struct collector *collector, const struct event *event);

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
