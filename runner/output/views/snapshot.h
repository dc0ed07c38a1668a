// The kernel's figures for the whole tree and the findings, as parts of the summary.
#ifndef TICKPROF_OUTPUT_VIEWS_SNAPSHOT_H
#define TICKPROF_OUTPUT_VIEWS_SNAPSHOT_H

#include "output/table.h"
#include "output/views/findings.h"

struct snapshot_view {
    const struct report *report;
    struct run_totals runs;
    struct time_use use;
    struct heap_story heap;
    finding_list findings;
};

struct snapshot_view snapshot_take(const struct report *report);
void snapshot_free(struct snapshot_view *snapshot);

// Lines of the form "Term:  text": all figures, or the main ones in three lines; and then the findings.
void snapshot_print_text(const struct snapshot_view *snapshot, bool is_detailed, const struct page *page);

// Every figure, and the names of those that are lower bounds and of the findings.
void snapshot_add_facts(const struct snapshot_view *snapshot, struct table *table);

#endif
