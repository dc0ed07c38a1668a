// Gathers V8's reports of code into few events: it makes thousands at start-up and in one collection.
#ifndef TICKPROF_RUNTIMES_NODE_BATCH_H
#define TICKPROF_RUNTIMES_NODE_BATCH_H

#include "runtime_host.h"
#include "runtimes/node/wire.h"

#include <stdbool.h>

// For any thread, but not for a signal handler.
void node_batch_add(const struct wire_node_code *code, const char *name);

// Sends what has gathered, ahead of the sample that may need it. Adds nothing to the sample.
runtime_sampler node_batch_send_before_sample;

// One event, at once. False if it found no room.
bool node_send(enum wire_node_kind kind, const void *payload, size_t size);

#endif
