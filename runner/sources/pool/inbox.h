// Takes in the files that processes hand over (see wire_file), and turns them into events.
#ifndef TICKPROF_SOURCES_POOL_INBOX_H
#define TICKPROF_SOURCES_POOL_INBOX_H

#include "sources/source.h"

struct inbox;

struct inbox *inbox_create(const struct wire_ticket *ticket);
void inbox_free(struct inbox *inbox);

// Any thread. Takes the files that are in flight, where they count against the limit of every process of
// their user, and keeps them for the next round.
void inbox_serve(struct inbox *inbox);

// Call from one thread, after the pools were drained, so that a file comes before the code that it holds.
// Closes those that the limits leave no room for.
void inbox_drain(struct inbox *inbox, const struct drain_limits *limits, struct batch *batch);

#endif
