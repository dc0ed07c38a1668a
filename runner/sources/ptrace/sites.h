// The sites that the placed sampler hooks in a process: those of its libc and loader, and of the program
// itself if that has no shared libc or is Go. What a file holds is remembered.
#ifndef TICKPROF_SOURCES_PTRACE_SITES_H
#define TICKPROF_SOURCES_PTRACE_SITES_H

#include "base/map.h"
#include "sources/ptrace/arch/site_search.h"
#include "sources/ptrace/survey.h"

// It starts zeroed.
struct site_cache {
    struct map files;
};

void site_cache_free(struct site_cache *cache);

// Free the result's vector.
struct found_sites sites_find(struct site_cache *cache, const struct survey *survey, bool is_alone);

#endif
