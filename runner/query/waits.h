// How waits enter a report, and the words for them.
#ifndef TICKPROF_QUERY_WAITS_H
#define TICKPROF_QUERY_WAITS_H

#include "base/map.h"
#include "query/report.h"

// `tallies` maps keys to indexes plus one, as for samples.
void waits_add(struct report *report, struct map *tallies, const struct sample_row *sample);

// Whether every run observed them.
bool waits_are_known(const struct report *report);

const char *waits_kind_name(enum wait_kind kind);

// "CPU", "Wait" or "Wall".
const char *waits_metric_title(const struct report *report);

// The columns of an amount, whose fields start with the metric's name.
#define METRIC_FIELD(report, suffix)                                                                         \
    ((report)->options.metric == METRIC_CPU    ? "cpu" suffix                                                \
     : (report)->options.metric == METRIC_WALL ? "wall" suffix                                               \
                                               : "wait" suffix)
#define METRIC_COLUMNS(report)                                                                               \
    COLUMN(waits_metric_title(report), METRIC_FIELD(report, "_seconds"), DURATION),                          \
        COLUMN("%", METRIC_FIELD(report, "_percent"), SHARE),                                                \
        COLUMN(NULL, METRIC_FIELD(report, "_samples"), INTEGER)

#endif
