#include "cli/viewing_metric.h"

#include "cli/messages.h"
#include "query/waits.h"

const struct choice viewing_metrics[] = {
    {"cpu", .code = METRIC_CPU}, {"wait", .code = METRIC_WAIT}, {"wall", .code = METRIC_WALL}, {0}};

static enum metric_choice metric_for(const struct view *view, enum metric_choice given) {
    if (view->traits & (VIEW_OF_LOCKS | VIEW_OF_CPU))
        return view->traits & VIEW_OF_CPU ? METRIC_CPU : METRIC_LOCKS;
    return view->traits & VIEW_OF_WAITS && given == METRIC_CPU ? METRIC_WAIT : given;
}

bool viewing_metric_choose(const char *name, const struct view *view, struct report_options *options) {
    const struct choices choices = {.table = viewing_metrics};
    struct choice given = {.code = METRIC_CPU};
    if (name && !choices_find(&choices, name, &given)) return choices_refuse(&choices, "--metric", name);
    unsigned unfit = given.code == METRIC_CPU ? VIEW_OF_WAITS : given.code == METRIC_WAIT ? VIEW_OF_CPU : 0;
    if (name && view->traits & unfit)
        return cli_refuse("%s is about %s, so it cannot have that --metric", view->name,
                          view->traits & VIEW_OF_CPU ? "running threads" : "waiting");
    options->metric = metric_for(view, (enum metric_choice)given.code);
    return true;
}

bool viewing_metric_check(const struct report *report, struct error *error) {
    const struct report_options *options = &report->options;
    return options->metric == METRIC_CPU || waits_are_known(report) ||
           error_set(error, "%s holds no waits: they come from `tickprof record --collect threading`",
                     options->path_count == 1 ? options->paths[0] : "one of the profiles");
}
