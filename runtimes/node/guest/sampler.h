// Gathers V8's reports of code into few events: it makes thousands at start-up and in one collection. The
// sampler describes no frames, since V8's frames are on the native stack.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_SAMPLER_H
#define TICKPROF_RUNTIMES_NODE_GUEST_SAMPLER_H

#include "host.h"
#include "runtimes/node/wire.h"

#include <stdbool.h>

extern __attribute__((visibility("hidden"))) const struct host *node_host; // Set it before any call.

// For any thread, but not for a signal handler. The reports between these two stay together.
void node_batch_hold(void);
void node_batch_add(const struct wire_node_report *report, const void *tail);
void node_batch_release(void);

// Sends what has gathered, unless another thread is doing that. Safe in a signal handler.
void node_batch_send(void);

// Sends the batch ahead of the sample that may need it, and adds an enum wire_node_leaf.
host_sampler node_sample;

// One event, at once. False if it found no room.
bool node_send(enum wire_node_kind kind, const void *payload, size_t size);

#endif
