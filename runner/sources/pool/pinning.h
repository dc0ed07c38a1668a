// Holds on to the files of new code at once. The recorder may be busy for seconds, and a build deletes what
// it has just run.
#ifndef TICKPROF_SOURCES_POOL_PINNING_H
#define TICKPROF_SOURCES_POOL_PINNING_H

#include "os/files/proxy.h"
#include "sources/batch.h"

// Gives a descriptor to each EVENT_CODE_ADD, until the batch has `most` pinned files.
// It waits a few milliseconds at most. The proxy lives no longer than the calling thread.
void pinning_pin_files(struct proxy *proxy, const struct wire_settings *settings, struct batch *batch,
                       size_t most);

#endif
