#include "query/metric.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "base/text.h"
#include "domain/counter.h"

#include <ctype.h>
#include <string.h>

enum { MAX_NAME_COLUMNS = 48, MAX_LISTED = 12 };

// Sums and parts of other metrics.
static const struct definition {
    struct metric metric;
    const char *parts[METRIC_MAX_PARTS];
    unsigned modes;
} derived[] = {
    {{METRIC_NAME_WALL, "Wall", METRIC_NANOSECONDS, METRIC_SUM}, {METRIC_NAME_CPU, METRIC_NAME_WAIT}, 0},
    {{METRIC_NAME_USER, "User", METRIC_NANOSECONDS, METRIC_SUM}, {METRIC_NAME_CPU}, MODE_BIT(MODE_USER)},
    {{METRIC_NAME_KERNEL, "Kernel", METRIC_NANOSECONDS, METRIC_SUM}, {METRIC_NAME_CPU}, MODES_OF_KERNEL},
    {{METRIC_NAME_SYSCALL, "Syscall", METRIC_NANOSECONDS, METRIC_SUM},
     {METRIC_NAME_CPU},
     MODE_BIT(MODE_SYSTEM_CALL)},
    {{METRIC_NAME_FAULT, "Fault", METRIC_NANOSECONDS, METRIC_SUM}, {METRIC_NAME_CPU}, MODE_BIT(MODE_FAULT)},
    {{METRIC_NAME_PEAK, "Peak", METRIC_BYTES, METRIC_LEVEL}, {METRIC_NAME_LEAKED}, 0},
};

static int plain_letter(char letter) { return letter == '_' ? '-' : tolower((unsigned char)letter); }

static bool is_spelling_of(const char *name, const char *given) {
    given += strspn(given, " ");
    while (*name && plain_letter(*name) == plain_letter(*given)) name++, given++;
    return !*name && !given[strspn(given, " ")];
}

static const struct definition *find_derived(const char *name) {
    for (const struct definition *each = derived; each < derived + COUNT_OF(derived); each++)
        if (is_spelling_of(each->metric.name, name)) return each;
    return NULL;
}

bool metric_name_is_of_modes(const char *name) {
    const struct definition *found = find_derived(name);
    return found && found->modes;
}

bool metric_name_is_of_heap(const char *name) {
    static const char *const names[] = {METRIC_NAME_ALLOCATED,     METRIC_NAME_ALLOCATIONS,
                                        METRIC_NAME_TEMPORARY,     METRIC_NAME_LEAKED,
                                        METRIC_NAME_LEAKED_BLOCKS, METRIC_NAME_PEAK};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (is_spelling_of(names[index], name)) return true;
    return false;
}

static const struct metric *find_in_run(const struct profile *profile, uint32_t run_id, const char *name) {
    PROFILE_EACH (row, profile, metrics)
        if (row->run_id == run_id && strcmp(row->metric.name, name) == 0) return &row->metric;
    return NULL;
}

bool metric_is_in_all_runs(const struct profile *profile, const char *name) {
    bool *has_it = memory_zeroed(profile->runs.count + 1, sizeof *has_it), found = true;
    PROFILE_EACH (row, profile, metrics) has_it[row->run_id] |= strcmp(row->metric.name, name) == 0;
    PROFILE_EACH (run, profile, runs) found &= has_it[run->id];
    free(has_it);
    return found;
}

static bool is_in_any_run(const struct profile *profile, const char *name) {
    PROFILE_EACH (row, profile, metrics)
        if (strcmp(row->metric.name, name) == 0) return true;
    return false;
}

static const char *default_name(const struct profile *profile) {
    if (find_in_run(profile, 1, METRIC_NAME_CPU)) return METRIC_NAME_CPU;
    PROFILE_EACH (row, profile, metrics)
        if (row->run_id == 1) return row->metric.name;
    return METRIC_NAME_CPU;
}

static struct definition define(const struct profile *profile, const char *name) {
    PROFILE_EACH (row, profile, metrics)
        if (strcasecmp(row->metric.name, name) == 0)
            return (struct definition){row->metric, {row->metric.name}, 0};
    PROFILE_EACH (row, profile, metrics)
        if (is_spelling_of(row->metric.name, name))
            return (struct definition){row->metric, {row->metric.name}, 0};
    const struct definition *found = find_derived(name);
    struct counter counter;
    if (!found && counter_find(name, &counter))
        PROFILE_EACH (row, profile, metrics)
            if (strcmp(row->metric.name, counter.name) == 0)
                return (struct definition){row->metric, {row->metric.name}, 0};
    return found ? *found : (struct definition){{.name = name, .title = name}, {name}, 0};
}

// Views have fields such as `ready_seconds` beside the metric's own.
static bool is_fixed_field(const char *name) {
    static const char *const taken[] = {"start", "duration", "elapsed", "min",   "max",
                                        "mean",  "running",  "waiting", "ready", "unobserved"};
    for (size_t index = 0; index < COUNT_OF(taken); index++)
        if (strcmp(name, taken[index]) == 0) return true;
    return false;
}

void metric_choose(struct chosen_metric *metric, const struct profile *profile, const char *name) {
    struct definition found = define(profile, name ? name : default_name(profile));
    metric->unit = found.metric.unit;
    metric->kind = found.metric.kind;
    metric->modes = found.modes;
    metric->is_of_heap =
        metric_name_is_of_heap(found.metric.name) && find_in_run(profile, 1, METRIC_NAME_LEAKED);
    metric->is_peak = metric->is_of_heap && strcmp(found.metric.name, found.parts[0]) != 0;
    metric->is_peak |= metric->kind == METRIC_LEVEL && strcmp(found.metric.name, METRIC_NAME_RESIDENT) == 0;
    memcpy((void *)metric->parts, (const void *)found.parts, sizeof metric->parts);

    metric->field =
        memory_format("%s%s", is_fixed_field(found.metric.name) ? "metric_" : "", found.metric.name);
    for (char *dash = metric->field; (dash = strchr(dash, '-'));) *dash = '_';
    metric->title = text_fit(*found.metric.title ? found.metric.title : found.metric.name, MAX_NAME_COLUMNS);
    char *word = metric->word = memory_copy_string(metric->title);
    if (word[0] >= 'A' && word[0] <= 'Z' && word[1] >= 'a' && word[1] <= 'z') word[0] += 'a' - 'A';
}

void metric_free(struct chosen_metric *metric) {
    free(metric->field);
    free(metric->title);
    free(metric->word);
}

static const char *find_missing_part(const struct profile *profile, uint32_t run_id,
                                     const char *const *parts) {
    for (size_t index = 0; index < METRIC_MAX_PARTS && parts[index]; index++)
        if (!find_in_run(profile, run_id, parts[index])) return parts[index];
    return NULL;
}

// What --metric can be for a run.
static string_list list_names(const struct profile *profile, uint32_t run_id, bool has_modes) {
    string_list names = {0};
    PROFILE_EACH (row, profile, metrics)
        if (row->run_id == run_id) VECTOR_PUSH(&names, memory_copy_string(row->metric.name));
    for (const struct definition *each = derived; each < derived + COUNT_OF(derived); each++)
        if ((has_modes || !each->modes) && !find_missing_part(profile, run_id, each->parts) &&
            !find_in_run(profile, run_id, each->metric.name))
            VECTOR_PUSH(&names, memory_copy_string(each->metric.name));
    return names;
}

static bool fail_missing(const struct profile *profile, uint32_t run_id, bool has_modes, const char *name,
                         const char *path, struct error *error) {
    string_list names = list_names(profile, run_id, has_modes);
    struct memory_stream stream;
    memory_stream_open(&stream);
    for (size_t index = 0; index < names.count && index <= MAX_LISTED; index++)
        fprintf(stream.file, "%s%s",
                index == 0                ? ""
                : index + 1 < names.count ? ", "
                                          : " or ",
                index < MAX_LISTED ? names.items[index] : "...");
    char *list = memory_stream_close(&stream), *nearest = nearest_phrase(name, &names);
    char *shown = text_fit(name, MAX_NAME_COLUMNS);
    error_set(error, "%s%s has no metric '%s'%s%s%s", is_in_any_run(profile, name) ? "a run in " : "", path,
              shown, names.count ? ": there --metric takes " : ", nor any other", list, nearest);
    free(shown);
    free(nearest);
    free(list);
    string_list_free(&names);
    return false;
}

bool metric_check(const struct chosen_metric *metric, const struct profile *profile, uint32_t run_id,
                  bool has_modes, const char *path, struct error *error) {
    const char *missing = find_missing_part(profile, run_id, metric->parts);
    return !missing || fail_missing(profile, run_id, has_modes, missing, path, error);
}

bool metric_sums(const struct chosen_metric *metric, const char *name) {
    for (size_t index = 0; index < METRIC_MAX_PARTS && metric->parts[index]; index++)
        if (strcmp(metric->parts[index], name) == 0) return true;
    return false;
}

bool metric_includes(const struct chosen_metric *metric, const char *name) {
    return !metric->modes && !metric->is_peak && metric_sums(metric, name);
}

bool metric_is(const struct chosen_metric *metric, const char *name) {
    return metric_includes(metric, name) && !metric->parts[1];
}
