// The other end of tickprof.h.
#include "companions/annotations/open_tasks.h"
#include "companions/annotations/totals.h"

#define TICKPROF_DISABLE
#include "companions/annotations/orders.h"
#include "tickprof.h"

enum { FAMILY = 0 };

static void pause_collection(void) { orders_set_paused(true); }
static void resume_collection(void) { orders_set_paused(false); }
static void region_begin(const char *name) {
    open_tasks_push(totals_key_of(WIRE_REGION, NULL, name), FAMILY);
}
static void region_end(void) { open_tasks_pop(FAMILY); }
static void mark(const char *name) { totals_add_instant(totals_key_of(WIRE_MARK, NULL, name)); }

HOST_EXPORT const struct tickprof_api_1 tickprof_api_1 = {pause_collection, resume_collection, region_begin,
                                                          region_end, mark};
