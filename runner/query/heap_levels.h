// The heap over time, and its peak. A stored level stays when its process ends; here it falls to zero. All
// of this needs a report that was loaded with `keeps_heap`.
#ifndef TICKPROF_QUERY_HEAP_LEVELS_H
#define TICKPROF_QUERY_HEAP_LEVELS_H

#include "query/report.h"

// All that one process changed at one time, or its end.
struct heap_step {
    int64_t time_ns;
    uint32_t process_id;
    int64_t of_process, of_run; // The levels after it. That of the run is of its live, selected processes.
};
typedef VECTOR(struct heap_step) heap_step_list;

// One of the stored levels, by time, from the start to the end of the period, for what the filters have left.
// Only those of processes narrow HEAP_RESIDENT. Steps at one time all have the run's level after the last of
// them, but ends come after those. The caller frees the list.
heap_step_list heap_levels_list(const struct report *report, enum heap_value level);

// The same with all that the selected processes hold, whatever other filters say. The peak is that of this.
heap_step_list heap_levels_of_processes(const struct report *report, enum heap_value level);

// Once the files are read, sorts the changes.
void heap_levels_sort(struct report *report);

// Then, and after filters: finds the peaks, and the totals. Under --metric peak or resident it makes the
// report's buckets anew, and its timeline, which has what the processes that were live at the peak had done
// until then.
void heap_levels_settle(struct report *report);

#endif
