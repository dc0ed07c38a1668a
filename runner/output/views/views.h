// The views of `tickprof report`. Each is a file here and a line in views.c.
#ifndef TICKPROF_OUTPUT_VIEWS_VIEWS_H
#define TICKPROF_OUTPUT_VIEWS_VIEWS_H

#include "output/request.h"

// Ends with a zeroed entry; the first is the default.
extern const struct view views_of_report[];

view_printer summary_print, hotspots_print, top_down_print, bottom_up_print, callers_print, source_print,
    asm_print, processes_print, threads_print, modules_print, tasks_print;
view_printer locks_print, waits_print, concurrency_print, events_print, memory_print, data_print;

view_printer snapshot_print; // The head of the summary, with every figure.

// Fills an empty table with the hotspots; with `is_self_only`, leaves out what only calls others.
void hotspots_fill(struct table *table, const struct request *request, bool is_self_only);

// The same for --group-by rank.
void imbalance_fill(struct table *table, const struct request *request);

// Parts of the summary, as text.
void summary_print_head(const struct report *report, const struct page *page);
void incidents_print(const struct report *report,
                     const struct page *page); // What was missed, left running or killed.
void waiting_print(const struct report *report, const struct page *page);
void crashes_print(const struct report *report, const struct page *page);

#endif
