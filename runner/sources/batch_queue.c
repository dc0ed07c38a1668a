#include "sources/batch_queue.h"

#include "base/memory.h"

#include <pthread.h>

enum { MAX_SPARE_BYTES = 32 << 20 };

struct batch_queue {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct batch *first, *last, *spare;
    struct backlog backlog;
    bool is_closed;
};

struct batch_queue *batch_queue_create(void) {
    struct batch_queue *queue = memory_zeroed(1, sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->changed, NULL);
    return queue;
}

void batch_queue_free(struct batch_queue *queue) {
    batch_queue_close(queue);
    for (struct batch *batch; (batch = batch_queue_pop(queue));) batch_free(batch);
    batch_free(queue->spare);
    free(queue);
}

struct batch *batch_queue_push(struct batch_queue *queue, struct batch *batch) {
    pthread_mutex_lock(&queue->lock);
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    queue->backlog.bytes += batch_size_bytes(batch);
    queue->backlog.pinned_files += batch->pinned_files;
    struct batch *empty = queue->spare;
    queue->spare = NULL;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
    return empty ? empty : memory_zeroed(1, sizeof *empty);
}

void batch_queue_close(struct batch_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closed = true;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->changed);
}

struct batch *batch_queue_pop(struct batch_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->is_closed) pthread_cond_wait(&queue->changed, &queue->lock);
    struct batch *batch = queue->first;
    if (batch) queue->first = batch->next;
    pthread_mutex_unlock(&queue->lock);
    return batch;
}

void batch_queue_return(struct batch_queue *queue, struct batch *batch) {
    struct backlog held = {batch_size_bytes(batch), batch->pinned_files};
    batch_clear(batch);
    pthread_mutex_lock(&queue->lock);
    queue->backlog.bytes -= held.bytes;
    queue->backlog.pinned_files -= held.pinned_files;
    bool is_kept = !queue->spare && held.bytes <= MAX_SPARE_BYTES;
    if (is_kept) queue->spare = batch;
    pthread_mutex_unlock(&queue->lock);
    if (!is_kept) batch_free(batch);
}

struct backlog batch_queue_backlog(struct batch_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    struct backlog backlog = queue->backlog;
    pthread_mutex_unlock(&queue->lock);
    return backlog;
}
