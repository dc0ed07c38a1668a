#include "host/guests.h"

#include "base/state.h"
#include "binding/redirect.h"
#include "host/table.h"
#include "runtimes/list.h"
#include "wire/companions.h"

// Companions that are not preloaded. The part in their guest/ folder brings in the rest if the program needs
// it.
#define ON_DEMAND_COMPANIONS(X) X(annotations)

#define DECLARE_BUILT_IN(name) __attribute__((visibility("hidden"))) host_guest_start name##_guest_start;
RUNTIMES(DECLARE_BUILT_IN)
ON_DEMAND_COMPANIONS(DECLARE_BUILT_IN)

#define DECLARE_PRELOADED(name) __attribute__((weak)) HOST_EXPORT host_guest_start tickprof_##name##_start;
WIRE_COMPANIONS(DECLARE_PRELOADED)

// `start` is NULL where the library is not loaded.
static void start_preloaded(host_guest_start *start) {
    redirect_begin_layer();
    if (start) start(&host_table);
}

#define START_BUILT_IN(name) name##_guest_start(&host_table);
#define START_PRELOADED(name) start_preloaded(tickprof_##name##_start);

void guests_start(void) {
    WIRE_COMPANIONS(START_PRELOADED)
    ON_DEMAND_COMPANIONS(START_BUILT_IN)
    if (!self.settings.supports_runtimes) return;
    RUNTIMES(START_BUILT_IN)
}
