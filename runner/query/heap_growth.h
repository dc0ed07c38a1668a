// Finding a heap that keeps growing. docs/memory.md has the rule.
#ifndef TICKPROF_QUERY_HEAP_GROWTH_H
#define TICKPROF_QUERY_HEAP_GROWTH_H

#include "query/heap_sites.h"

struct heap_growth {
    const struct heap_site *site; // NULL where none grows.
    const struct process_row *process;
    int64_t duration_ns;
    int64_t bytes, site_bytes; // In that time. They differ where the growth is spread over many sites.
    bool ends_freed;           // It grew until the process took it down, shortly before its end.
};

// The largest, in any one process.
struct heap_growth heap_growth_find(const struct report *report, const struct heap_sites *sites);

#endif
