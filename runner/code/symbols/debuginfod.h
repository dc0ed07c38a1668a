// Debug files from the servers in DEBUGINFOD_URLS. Nothing else in tickprof uses the network.
#ifndef TICKPROF_CODE_SYMBOLS_DEBUGINFOD_H
#define TICKPROF_CODE_SYMBOLS_DEBUGINFOD_H

#include "code/symbols/isolated.h"

// How long all downloads together may take: DEBUGINFOD_MAXTIME, or else the default. Zero without a server.
uint64_t debuginfod_budget_ns(uint64_t default_ns);

// Sets `path` to the file in the client's cache, for the caller to free, or to NULL if no server has one.
// False if that could not be found out.
bool debuginfod_fetch(const struct isolation *isolation, const char *build_id, char **path,
                      struct error *error);

#endif
