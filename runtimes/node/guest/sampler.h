// Gathers V8's reports of code into few events: it makes thousands at start-up and in one collection. The
// sampler only sends them, since V8's frames are on the native stack.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_SAMPLER_H
#define TICKPROF_RUNTIMES_NODE_GUEST_SAMPLER_H

#include "host.h"
#include "runtimes/node/wire.h"

#include <stdbool.h>

extern __attribute__((visibility("hidden"))) const struct host *node_host; // Set it before any call.

// For any thread, but not for a signal handler.
void node_batch_add(const struct wire_node_code *code, const char *name);

// Sends what has gathered, ahead of the sample that may need it. Adds nothing to the sample.
host_sampler node_batch_send_before_sample;

// One event, at once. False if it found no room.
bool node_send(enum wire_node_kind kind, const void *payload, size_t size);

#endif
