// The entry of libtickprof-heap.so, which --collect memory preloads. It exports no hook: in a program that is
// not sampled, nothing calls this, and the allocator is left alone.
#include "companions/heap/allocators.h"
#include "companions/heap/ledger.h"

HOST_EXPORT void tickprof_heap_start(const struct host *host) {
    if (host->version != WIRE_VERSION) return;
    ledger_start(host);
    allocators_start(host);
}
