#include "sources/pool/pools.h"

#include "base/memory.h"

#include <pthread.h>

struct pools {
    const struct wire_settings *settings;
    struct shared_pool *items[POOLS_MAX];
    uid_t users[POOLS_MAX];
    _Atomic size_t count;

    pthread_mutex_t lock; // So that a new pool misses no change of these.
    bool is_paused, is_detached;
};

struct pools *pools_create(const struct wire_settings *settings) {
    struct pools *pools = memory_zeroed(1, sizeof *pools);
    pools->settings = settings;
    pthread_mutex_init(&pools->lock, NULL);
    return pools;
}

void pools_free(struct pools *pools) {
    for (size_t index = 0; index < pools->count; index++) shared_pool_free(pools->items[index]);
    free(pools);
}

struct shared_pool *pools_get(struct pools *pools, uid_t user, struct error *error) {
    for (size_t index = 0; index < pools->count; index++)
        if (pools->users[index] == user) return pools->items[index];
    if (pools->count == POOLS_MAX) {
        error_set(error, "the program runs as more than %d users", POOLS_MAX);
        return NULL;
    }
    struct shared_pool *pool = shared_pool_create(pools->settings, error);
    if (!pool) return NULL;
    pthread_mutex_lock(&pools->lock);
    if (pools->is_detached) shared_pool_detach(pool);
    shared_pool_set_paused(pool, pools->is_paused, true);
    pools->users[pools->count] = user;
    pools->items[pools->count] = pool;
    pools->count++;
    pthread_mutex_unlock(&pools->lock);
    return pool;
}

size_t pools_count(const struct pools *pools) { return pools->count; }

struct shared_pool *pools_at(const struct pools *pools, size_t index) {
    return pools->items[index];
}

struct shared_pool *pools_find(const struct pools *pools, uid_t user) {
    for (size_t index = 0; index < pools->count; index++)
        if (pools->users[index] == user) return pools->items[index];
    return pools->items[0];
}

void pools_read_pause(struct pools *pools, bool *is_paused) {
    for (size_t index = 0; index < pools->count; index++)
        shared_pool_read_pause(pools->items[index], is_paused);
}

void pools_set_paused(struct pools *pools, bool is_paused, bool overrides) {
    pthread_mutex_lock(&pools->lock);
    pools->is_paused = is_paused;
    for (size_t index = 0; index < pools->count; index++)
        shared_pool_set_paused(pools->items[index], is_paused, overrides);
    pthread_mutex_unlock(&pools->lock);
}

void pools_detach(struct pools *pools) {
    pthread_mutex_lock(&pools->lock);
    pools->is_detached = true;
    for (size_t index = 0; index < pools->count; index++) shared_pool_detach(pools->items[index]);
    pthread_mutex_unlock(&pools->lock);
}

void pools_clear_files_in_flight(struct pools *pools) {
    for (size_t index = 0; index < pools->count; index++)
        shared_pool_clear_files_in_flight(pools->items[index]);
}
