#include "sources/counters/choice.h"

#include <errno.h>
#include <unistd.h>

enum { TRIAL_PERIOD = 1000003 };

struct perf_event_attr choice_attributes(const struct counter *counter) {
    return (struct perf_event_attr){.type = counter->type,
                                    .config = counter->config,
                                    .read_format =
                                        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
                                    .exclude_kernel = counter->is_user_only,
                                    .exclude_hv = counter->is_user_only};
}

// Returns errno, or zero.
static int try_open(const struct counter *counter) {
    struct perf_event_attr attributes = choice_attributes(counter);
    attributes.disabled = true;
    attributes.sample_period = counter->is_sampled ? TRIAL_PERIOD : 0;
    int descriptor = perf_open(&attributes, 0, -1, -1, 0);
    if (descriptor < 0) return errno;
    close(descriptor);
    return 0;
}

static bool can_count(const char *name) {
    struct counter counter;
    counter_find(name, &counter);
    counter.is_user_only = true;
    return try_open(&counter) == 0;
}

static bool explain(const struct counter *counter, int number, struct error *cause) {
    struct perf_event_attr attributes = choice_attributes(counter);
    bool is_unsupported = number == ENOENT || number == EOPNOTSUPP || number == EINVAL || number == ENODEV;
    if (!is_unsupported || !can_count("page-faults")) return perf_explain(number, &attributes, false, cause);
    if (!counter_needs_pmu(counter)) return error_set(cause, "this kernel does not have that event");
    struct counter plain = *counter;
    plain.is_sampled = false;
    plain.is_user_only = true;
    if (counter->is_sampled && try_open(&plain) == 0)
        return error_set(cause, "this machine's PMU can count that event, but has no interrupt to sample it");
    return error_set(cause, can_count("cycles") ? "this machine's PMU does not have that event"
                                                : "this machine has no PMU, as is usual in a virtual one");
}

bool choice_try(struct counter *counter, struct error *cause) {
    int number = try_open(counter);
    if (number == EACCES && !counter->is_user_only && !counter_is_of_kernel_only(counter)) {
        counter->is_user_only = true;
        number = try_open(counter);
    }
    if (number == 0 || !cause) return number == 0;
    struct error reason;
    explain(counter, number, &reason);
    bool needs_kernel = number == EACCES && counter_is_of_kernel_only(counter);
    return error_set(cause, "%s%s", needs_kernel ? "they happen only in the kernel; " : "", reason.text);
}

static const char *nearest_to(const struct counter *counter) {
    if (counter_is_of_kernel_only(counter))
        return "--collect threading, which shows where threads wait, and the snapshot's count of switches";
    if (!can_count("page-faults"))
        return "--collect snapshot, which samples CPU time and counts faults and switches without perf";
    struct counter cycles = counter_of_figure(FIGURE_CYCLES);
    cycles.is_sampled = true;
    if (choice_try(&cycles, NULL)) return "--event cycles";
    return can_count("cycles") ? "--collect snapshot, which counts cycles and misses for the whole run"
                               : "--collect hotspots, which samples CPU time, or --event page-faults";
}

static bool add_named(const struct counter_list *named, struct counter_list *list, struct error *error) {
    for (size_t index = 0; named && index < named->count; index++) {
        struct counter *counter = &list->items[list->count++];
        *counter = named->items[index];
        counter->is_sampled = true;
        struct error cause;
        if (!choice_try(counter, &cause))
            return error_set(error, "cannot sample %s: %s; the nearest is %s", counter->name, cause.text,
                             nearest_to(counter));
    }
    return true;
}

// A ratio is right only if both sides cover the same modes.
static bool wants_user_mode(const struct counter_list *list) {
    for (size_t index = 0; index < list->count; index++)
        if (counter_figure(&list->items[index]) != FIGURE_COUNT && list->items[index].is_user_only)
            return true;
    return false;
}

static bool add_for_analyses(analysis_set analyses, struct counter_list *list, struct error *error) {
    bool is_user_only = wants_user_mode(list);
    for (enum figure figure = FIGURE_FIRST_OF_PMU; figure < FIGURE_COUNT; figure++) {
        struct counter counter = counter_of_figure(figure);
        bool is_needed =
            analyses & ANALYSES_OF_PMU && (figure == FIGURE_CYCLES || figure == FIGURE_INSTRUCTIONS);
        counter.is_sampled = is_needed || analyses & ANALYSIS_UARCH;
        counter.is_user_only = is_user_only;
        bool is_wanted = counter.is_sampled || analyses & ANALYSIS_SNAPSHOT;
        if (!is_wanted || counter_list_index(list, &counter) < list->count) continue;
        struct error cause;
        if (list->count == COUNTER_MAX)
            return error_set(error, "a run can have at most %d events, with those of --collect", COUNTER_MAX);
        if (choice_try(&counter, is_needed ? &cause : NULL))
            list->items[list->count++] = counter;
        else if (is_needed)
            return error_set(error, "%s needs hardware counters, and cannot sample %s: %s; the nearest is %s",
                             analyses & ANALYSIS_UARCH ? "uarch-exploration"
                                                       : "advanced-hotspots (sampling-mode=hw)",
                             counter.name, cause.text, nearest_to(&counter));
    }
    return true;
}

bool choice_make(const struct source_request *request, struct counter_list *list, struct error *error) {
    if (!add_named(request->counters, list, error) || !add_for_analyses(request->analyses, list, error))
        return false;
    for (struct counter *counter = list->items; counter < list->items + list->count; counter++)
        counter->metric =
            (struct metric){counter->name, counter->title,
                            counter_is_clock(counter) ? METRIC_NANOSECONDS : METRIC_EVENTS, METRIC_SUM};
    return true;
}
