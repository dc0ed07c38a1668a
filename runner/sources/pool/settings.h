// What a run tells its programs: the settings in the pool, and the ticket in the environment (wire/pool.h).
#ifndef TICKPROF_SOURCES_POOL_SETTINGS_H
#define TICKPROF_SOURCES_POOL_SETTINGS_H

#include "sources/source.h"

// Fills in all but the ticket's way to the pool. Call it before any thread has started.
bool settings_prepare(const struct source_request *request, struct wire_settings *settings,
                      struct wire_ticket *ticket, struct error *error);

#endif
