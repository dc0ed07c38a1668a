// The entry of libtickprof-heap.so, which --collect memory preloads. It exports no hook: in a program that is
// not sampled, nothing calls this, and the allocator is left alone.
#include "companions/heap/allocators.h"
#include "companions/heap/bypass_hooks.h"
#include "companions/heap/far_address.h"
#include "companions/heap/ledger.h"
#include "companions/heap/mapping_hooks.h"
#include "companions/heap/tags.h"

// Every sanitizer has it.
extern void sanitizer_function(void) __asm__("__sanitizer_set_report_path") __attribute__((weak));

HOST_EXPORT void tickprof_heap_start(const struct host *host) {
    static const struct host_subscriber subscriber = {.on_own_allocations = ledger_ignore};
    if (host->version != WIRE_VERSION) return;
    if (sanitizer_function) far_address_forgo();
    ledger_start(host);
    host->subscribe(&subscriber);
    tags_start(host);
    allocators_start(host);
    bypass_hooks_start(host);
    mapping_hooks_start(host);
}
