// A sample that no signal has caused, from the stack of the code that asks for it.
#ifndef TICKPROF_HANDLER_CALLER_SAMPLE_H
#define TICKPROF_HANDLER_CALLER_SAMPLE_H

#include "base/state.h"

// As `send_sample` in host.h.
bool caller_sample_send(enum wire_metric metric, int64_t value, const void *detail, size_t detail_size);

#endif
