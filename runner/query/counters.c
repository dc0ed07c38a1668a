#include "query/counters.h"

#include "base/memory.h"
#include "domain/counter.h"

#include <string.h>

metric_list counters_list(const struct profile *profile) {
    metric_list list = {0};
    PROFILE_EACH (row, profile, metrics) {
        struct counter counter;
        if (row->run_id == 1 && list.count < COUNTER_MAX && counter_find(row->metric.name, &counter) &&
            strcmp(counter.name, row->metric.name) == 0 && metric_is_in_all_runs(profile, counter.name))
            VECTOR_PUSH(&list, &row->metric);
    }
    return list;
}

bool counters_is_scaled(const struct profile *profile, const char *name) {
    size_t length = strlen(name);
    PROFILE_EACH (note, profile, notes)
        if (strncmp(note->name, name, length) == 0 && strcmp(note->name + length, NOTE_SUFFIX_SCALED) == 0)
            return true;
    return false;
}

char *counters_scaling_note(const struct report *report) {
    if (!counters_is_scaled(&report->profile, report->metric.parts[0])) return NULL;
    return memory_format("The counts of %s are scaled, since the PMU was multiplexed.", report->metric.word);
}

bool counters_are_of_user_mode(const struct profile *profile) {
    PROFILE_EACH (note, profile, notes)
        if (strcmp(note->name, NOTE_USER_ONLY) == 0) return true;
    return false;
}
