// The thread that holds a run's fine clocks. It starts only when one is needed. Opening a clock can take tens
// of milliseconds, and a new thread may be waiting for its own, so no other thread could do this too.
#ifndef TICKPROF_SOURCES_POOL_FINE_KEEPER_H
#define TICKPROF_SOURCES_POOL_FINE_KEEPER_H

#include "sources/pool/pools.h"

// Borrows both.
struct fine_keeper *fine_keeper_create(struct pools *pools, const struct wire_settings *settings);
void fine_keeper_free(struct fine_keeper *keeper);

// The rest are for any thread but the main one, whose signal mask a new thread must not get.

void fine_keeper_take_orders(struct fine_keeper *keeper, const struct batch *batch);

// Adds the answers to the batch. Under an interval below the tick, the first call starts the thread.
void fine_keeper_drain(struct fine_keeper *keeper, const struct drain_limits *limits, struct batch *batch);

// Any thread. Returns once every clock is closed, and no other is opened.
void fine_keeper_stop(struct fine_keeper *keeper);

#endif
