// What a run collects. Every run has the hotspots; the other analyses add to them, and combine freely.
#ifndef TICKPROF_DOMAIN_ANALYSIS_H
#define TICKPROF_DOMAIN_ANALYSIS_H

#include <stdbool.h>
#include <stddef.h>

enum analysis {
    ANALYSIS_THREADING = 1 << 0,
    ANALYSIS_SNAPSHOT = 1 << 1,
    ANALYSIS_CYCLES = 1 << 2, // Samples cycles and instructions...
    ANALYSIS_UARCH = 1 << 3,  // ...and this, the cache's and the branches' misses too.
    ANALYSIS_MEMORY = 1 << 4,
    ANALYSIS_ACCESS = 1 << 5, // Which data the time goes to. It names small blocks too, at some cost.
};

#define ANALYSES_OF_HEAP (ANALYSIS_MEMORY | ANALYSIS_ACCESS)
#define ANALYSES_OF_PMU (ANALYSIS_CYCLES | ANALYSIS_UARCH)

typedef unsigned analysis_set;

// Reads names with commas between them, in any case and order. VTune's names count too. False, with `set`
// unchanged, if one is unknown.
bool analysis_parse(const char *names, analysis_set *set);

// The first of the names that analysis_parse refuses, without its spaces; or NULL. The caller frees it.
char *analysis_find_unknown(const char *names);

// The analyses' own names in turn, from index 0, and then NULL.
const char *analysis_name(size_t index);

// The one spelling of a set: "hotspots", "threading" or "threading,snapshot". The caller frees it.
char *analysis_format(analysis_set set);

#endif
