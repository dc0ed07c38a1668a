// The entry of libtickprof-heap.so, which --collect memory preloads.
#include "host.h"

HOST_EXPORT void tickprof_heap_start(const struct host *given) { (void)given; }
