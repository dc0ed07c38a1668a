// The counts of the kernel's perf events and their ratios, as parts of the summary. A profile without any
// gets none.
#ifndef TICKPROF_OUTPUT_VIEWS_COUNTER_FIGURES_H
#define TICKPROF_OUTPUT_VIEWS_COUNTER_FIGURES_H

#include "output/table.h"
#include "output/views/run_totals.h"

void counter_figures_print(const struct report *report, const struct run_totals *runs,
                           const struct page *page);
void counter_figures_add_facts(const struct report *report, const struct run_totals *runs,
                               struct table *table);

#endif
