// What a view or an export is asked to show, and where.
#ifndef TICKPROF_OUTPUT_REQUEST_H
#define TICKPROF_OUTPUT_REQUEST_H

#include "output/table.h"
#include "query/filter.h"

#define ENOUGH_SAMPLES 100 // With fewer, a share of one half is uncertain by over ten points.

struct request {
    const struct report *report;
    struct page page;
    unsigned keys; // Of --group-by, or 0.
    filter_list filters;
    const bool *is_chosen;                      // By function id, for a view of one function.
    string_list source_folders, search_folders; // The second is ended by NULL.
    bool omits_source;
    struct error *error;
};

// False, with `error` set and nothing printed, where it cannot be shown. A failed write is left in the
// stream.
typedef bool view_printer(const struct request *request);

enum view_trait {
    VIEW_OF_FUNCTION = 1 << 0, // Takes a function's name.
    VIEW_OF_MOMENTS = 1 << 1,  // Needs each sample's time.
    VIEW_OF_SOURCE = 1 << 2,
    VIEW_OF_BINARY = 1 << 3,
    VIEW_IS_BINARY = 1 << 4,   // Not for a terminal.
    VIEW_TELLS_STATE = 1 << 5, // Says itself that a run is unfinished.
    VIEW_OF_STATES = 1 << 6,
    VIEW_OF_WAITS = 1 << 7, // Has no use for CPU time alone...
    VIEW_OF_LOCKS = 1 << 8,
    VIEW_OF_CPU = 1 << 9, // ...or for anything else.
};

struct view {
    const char *name, *purpose;
    view_printer *print;
    unsigned keys; // Those that --group-by may have.
    unsigned traits;
};

// Adds what every table says of the samples behind it, prints it and frees it. Returns true.
bool request_finish_table(const struct request *request, struct table *table);

#endif
