// The pools of a run. A pool holds the contents of stacks, so each user has one of its own.
#ifndef TICKPROF_SOURCES_POOL_POOLS_H
#define TICKPROF_SOURCES_POOL_POOLS_H

#include "sources/pool/shared_pool.h"

enum { POOLS_MAX = 32 };

struct pools;

// Borrows the settings. The calling thread is "the main thread" below.
struct pools *pools_create(const struct wire_settings *settings);
void pools_free(struct pools *pools);

// Main thread. Makes the pool at the first request. NULL past the limit on users, or where that fails.
struct shared_pool *pools_get(struct pools *pools, uid_t user, struct error *error);

// Any thread. Pools are only ever added.
size_t pools_count(const struct pools *pools);
struct shared_pool *pools_at(const struct pools *pools, size_t index);
struct shared_pool *pools_find(const struct pools *pools, uid_t user); // The first, if that user has none.

// Any thread. As in source.h, for the pools that there are and for later ones.
void pools_read_pause(struct pools *pools, bool *is_paused);
void pools_set_paused(struct pools *pools, bool is_paused, bool overrides);
void pools_detach(struct pools *pools);

// Any thread, once the inbox is empty.
void pools_clear_files_in_flight(struct pools *pools);

#endif
