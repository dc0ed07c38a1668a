// What the summary says of a profile of the whole machine or of a cgroup. For any other, these add nothing.
#ifndef TICKPROF_OUTPUT_VIEWS_SYSTEM_LINES_H
#define TICKPROF_OUTPUT_VIEWS_SYSTEM_LINES_H

#include "output/table.h"
#include "output/views/run_totals.h"
#include "query/report.h"

void system_lines_print_scope(const struct report *report, const struct page *page);
void system_lines_add_facts(struct table *table, const struct report *report);

// Sets the samples against the kernel's count. False for any other profile.
bool system_lines_print_accounted(const struct report *report, const struct run_totals *runs,
                                  const struct page *page);

// The programs with the most of the metric.
void system_lines_print_programs(const struct report *report, const struct page *page);

#endif
