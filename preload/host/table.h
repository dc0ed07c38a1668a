// The preload's side of host.h.
#ifndef TICKPROF_HOST_TABLE_H
#define TICKPROF_HOST_TABLE_H

#include "host.h"

extern __attribute__((visibility("hidden"))) const struct host host_table;

#endif
