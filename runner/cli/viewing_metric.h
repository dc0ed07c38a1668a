// What --metric means for a view.
#ifndef TICKPROF_CLI_VIEWING_METRIC_H
#define TICKPROF_CLI_VIEWING_METRIC_H

#include "cli/choices.h"
#include "output/request.h"

// The names that completion offers.
extern const struct choice viewing_metrics[];

// Sets the metric of `options` from the name that was given, or NULL. False after an error message.
bool viewing_metric_choose(const char *name, const struct view *view, struct report_options *options);

// Whether the profiles have the metric that they were loaded for.
bool viewing_metric_check(const struct report *report, struct error *error);

#endif
