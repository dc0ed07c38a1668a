// This process and the calling thread, as target.h presents them to a sampler.
#ifndef TICKPROF_HANDLER_OWN_TARGET_H
#define TICKPROF_HANDLER_OWN_TARGET_H

#include "handler/origin.h"
#include "target.h"

extern __attribute__((visibility("hidden"))) const struct target_memory own_target_memory;

// It points into `origin`.
struct target_thread own_target_thread(const struct sample_origin *origin);

#endif
