// What a view or an export is asked to show, and where.
#ifndef TICKPROF_OUTPUT_REQUEST_H
#define TICKPROF_OUTPUT_REQUEST_H

#include "output/table.h"
#include "output/units.h"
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
    VIEW_OF_TIMELINE = 1 << 1, // Needs each sample's time.
    VIEW_OF_SOURCE = 1 << 2,
    VIEW_OF_BINARY = 1 << 3,
    VIEW_IS_BINARY = 1 << 4,   // Not for a terminal.
    VIEW_TELLS_STATE = 1 << 5, // Says itself that a run is unfinished.
    VIEW_OF_STATES = 1 << 6,
    VIEW_OF_OWN_METRIC = 1 << 7, // Sums the first of its subject's metrics, whichever of them is asked for.
    VIEW_OF_LOCKS = 1 << 8,
    VIEW_JOINS_NAMES = 1 << 9,     // Needs each thread's samples in one sequence, whatever it was called.
    VIEW_CHOOSES_FRAMES = 1 << 10, // Without --frames, it may show those of the language.
    VIEW_OF_HEAP = 1 << 11,        // Needs all of the heap's metrics, where the profile has them.
    VIEW_OF_SITES = 1 << 12,       // Its rows are allocation sites, and so filters of code are about those.
    VIEW_OF_DATA = 1 << 13,
};

// For a view that is about certain metrics by its nature.
struct view_subject {
    const char *words;      // "waiting"
    const char *metrics[3]; // The one that it needs, and then any others that --metric may be.
};

struct view {
    const char *name, *purpose;
    view_printer *print;
    unsigned keys; // Those that --group-by may have.
    unsigned traits;
    const struct view_subject *subject; // NULL for a view of any metric.
};

// Completes the options for loading what a view needs. Fails where it cannot have their metric.
bool view_prepare(const struct view *view, struct report_options *options, struct error *error);

// A value of the report's metric, for people.
struct short_text request_text(const struct request *request, int64_t value);

// When a level has the values that a report shows: "at the end", "at 1.50 s".
struct short_text request_level_time(const struct report *report);
struct short_text request_peak_time(const heap_peak_list *peaks);

// The same as a sentence, for a metric that is shown at its peak. The caller frees it.
char *request_describe_peak(const struct report *report);

// Notes what call_tree_build_positive left out, if anything.
void request_note_left_out(const struct request *request, int64_t left_out);

// Adds what every table says of the samples behind it, prints it and frees it. Returns true.
bool request_finish_table(const struct request *request, struct table *table);

#endif
