// Carries batches, in order, from the thread that fills them to the one that records them. It counts what
// they hold until they come back, and reuses their memory.
#ifndef TICKPROF_SOURCES_BATCH_QUEUE_H
#define TICKPROF_SOURCES_BATCH_QUEUE_H

#include "sources/batch.h"

struct batch_queue;

struct batch_queue *batch_queue_create(void);
void batch_queue_free(struct batch_queue *queue); // With the batches that are left.

// Takes the batch, and returns an empty one in exchange.
struct batch *batch_queue_push(struct batch_queue *queue, struct batch *batch);

// Says that no more will come.
void batch_queue_close(struct batch_queue *queue);

// Waits for the next batch. NULL once the queue is closed and empty. Give each back with batch_queue_return.
struct batch *batch_queue_pop(struct batch_queue *queue);
void batch_queue_return(struct batch_queue *queue, struct batch *batch);

// Of the batches that were pushed and have not been returned.
struct backlog {
    size_t bytes, pinned_files;
};

struct backlog batch_queue_backlog(struct batch_queue *queue);

#endif
