// Where to look first: the few plain things that a profile's totals show. docs/reports.md has the thresholds.
#ifndef TICKPROF_OUTPUT_VIEWS_FINDINGS_H
#define TICKPROF_OUTPUT_VIEWS_FINDINGS_H

#include "output/views/heap_story.h"
#include "output/views/run_totals.h"
#include "output/views/time_use.h"

#define FINDING_TOO_SHORT "too_short"

enum { MAX_FINDINGS = 3 };

struct finding {
    const char *name; // Scripts rely on it.
    const char *title;
    char *evidence, *next_command;
    bool leads_to_memory; // That command is `report memory`.
};
typedef VECTOR(struct finding) finding_list;

// The weightiest first.
finding_list findings_of(const struct report *report, const struct run_totals *runs,
                         const struct time_use *use, const struct heap_story *heap);
// For a run without --collect memory whose memory or allocator stands out, the command that records it; or
// NULL. The caller frees it.
char *findings_memory_command(const struct report *report, const struct run_totals *runs,
                              const finding_list *findings);

// Whether the run was made for its allocations alone, so that its CPU samples are beside the point.
bool findings_is_about_heap(const struct report *report);

void findings_free(finding_list *findings);

#endif
