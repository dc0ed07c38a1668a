// Takes in the files that processes hand over (see wire_file), and turns them into events. One thread at a
// time.
#ifndef TICKPROF_SOURCES_PRELOAD_INBOX_H
#define TICKPROF_SOURCES_PRELOAD_INBOX_H

#include "sources/batch.h"

struct inbox;

struct inbox *inbox_create(const struct wire_ticket *ticket);
void inbox_free(struct inbox *inbox);

// Call after the pools were drained up to `batch->complete_until_ns`, so that a file comes before the code
// that it holds. Closes those that are beyond `most`, and returns how many it added.
size_t inbox_drain(struct inbox *inbox, struct batch *batch, size_t most);

#endif
