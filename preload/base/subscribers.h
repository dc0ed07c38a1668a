// The guests' subscriptions (host.h). Through these the rest of the preload tells its guests what happens,
// without knowing them. Lock-free.
#ifndef TICKPROF_BASE_SUBSCRIBERS_H
#define TICKPROF_BASE_SUBSCRIBERS_H

#include "host.h"

void subscribers_add(const struct host_subscriber *subscriber);

// Each calls that member of every subscriber.
void subscribers_on_fork_in_child(void);
void subscribers_on_thread_end(void);
void subscribers_before_exit(void);
void subscribers_after_tick(void);
void subscribers_on_module(const struct dl_phdr_info *module);
void subscribers_before_unmap(void);
void subscribers_after_readlink(const char *path);
void subscribers_on_own_allocations(bool begins);

// Pass the result of the first to the second.
uint32_t subscribers_before_unload(void);
void subscribers_after_unload(uint32_t interested);

// The first answer, or NULL.
void *subscribers_on_dlsym(const char *name);
const char *subscribers_on_getenv(const char *name);
const struct host_sync_observer *subscribers_sync_observer(void);

#endif
