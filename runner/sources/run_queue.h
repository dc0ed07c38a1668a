// How long threads were ready to run, but had no CPU. The kernel keeps that only while a thread lives, so the
// collector polls it, and what came after a thread's last poll is missed.
#ifndef TICKPROF_SOURCES_RUN_QUEUE_H
#define TICKPROF_SOURCES_RUN_QUEUE_H

#include "base/map.h"
#include "sources/batch.h"

struct run_queue {
    bool polls_often;
    struct map threads; // By tid.
    uint64_t next_poll_ns;
};

// Learns of threads from a sorted batch and, if it is time to poll, adds an EVENT_RUN_QUEUE for each change.
void run_queue_poll(struct run_queue *queue, struct batch *batch);
void run_queue_free(struct run_queue *queue);

#endif
