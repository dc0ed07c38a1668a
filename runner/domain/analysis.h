// What a run collects. Every run has the hotspots; the other analyses add to them, and combine freely.
#ifndef TICKPROF_DOMAIN_ANALYSIS_H
#define TICKPROF_DOMAIN_ANALYSIS_H

#include <stdbool.h>

enum analysis { ANALYSIS_THREADING = 1 << 0, ANALYSIS_SNAPSHOT = 1 << 1 };

typedef unsigned analysis_set;

// Reads names with commas between them, in any case and order. VTune's names count too. False, with `set`
// unchanged, if one is unknown.
bool analysis_parse(const char *names, analysis_set *set);

// The one spelling of a set: "hotspots", "threading" or "threading,snapshot". The caller frees it.
char *analysis_format(analysis_set set);

#endif
