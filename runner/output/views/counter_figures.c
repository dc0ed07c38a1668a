#include "output/views/counter_figures.h"

#include "domain/counter.h"
#include "output/units.h"
#include "output/views/ratios.h"
#include "query/counters.h"

#include <math.h>

static struct measure measure_of(const struct run_totals *runs, const char *name) {
    struct counter counter;
    counter_find(name, &counter);
    return runs->figures[counter_figure(&counter)];
}

// Where only some runs have a figure, a ratio would be of different runs.
static bool find_ratio(const struct run_totals *runs, const struct ratio *ratio, bool is_for_people,
                       struct short_text *text) {
    struct measure part = measure_of(runs, ratio->part), whole = measure_of(runs, ratio->whole);
    if (!part.is_known || whole.value < 1 || part.is_lower_bound != whole.is_lower_bound) return false;
    *text = ratio_text(ratio, part.value, whole.value, is_for_people);
    return true;
}

static const char *mark_of(const struct profile *profile, const char *name) {
    return counters_is_scaled(profile, name) ? " (scaled)" : "";
}

static struct short_text text_of(const struct profile *profile, const struct run_totals *runs,
                                 const char *name) {
    struct measure measure = measure_of(runs, name);
    struct short_text result = {"unavailable"};
    if (measure.is_known)
        snprintf(result.text, sizeof result.text, "%s%.26s%s", measure.is_lower_bound ? "at least " : "",
                 text_count(llround(measure.value)).text, mark_of(profile, name));
    return result;
}

// Returns whether there was a line.
static bool print_ratio(const struct profile *profile, const struct run_totals *runs, size_t index,
                        const struct page *page) {
    static const struct {
        const char *term, *whole, *part, *ratio;
    } words[RATIO_FIGURE_COUNT] = {
        [RATIO_IPC] = {"Cycles:", "", "instructions", "instructions per cycle"},
        [RATIO_CACHE_MISSES] = {"Cache:", "references ", "misses", "miss rate"},
        [RATIO_BRANCH_MISSES] = {"Branches:", "", "misses", "miss rate"},
    };
    const struct ratio *ratio = &ratios[index];
    if (!measure_of(runs, ratio->whole).is_known || !measure_of(runs, ratio->part).is_known) {
        if (!(profile->runs.items[0].analyses & (ANALYSIS_SNAPSHOT | ANALYSES_OF_PMU))) return false;
        if (!measure_of(runs, ratio->whole).is_known && !measure_of(runs, ratio->part).is_known) return false;
    }
    struct short_text value = {"unavailable"};
    find_ratio(runs, ratio, true, &value);
    page_print_line(page, "%-11s %s%s; %s %s; %s %s", words[index].term, words[index].whole,
                    text_of(profile, runs, ratio->whole).text, words[index].part,
                    text_of(profile, runs, ratio->part).text, words[index].ratio, value.text);
    return true;
}

static bool print_sampled(const struct profile *profile, const struct page *page) {
    metric_list metrics = counters_list(profile);
    if (!metrics.count) return false;
    struct memory_stream line;
    memory_stream_open(&line);
    VECTOR_EACH (each, &metrics) {
        const struct metric *metric = *each;
        fprintf(line.file, "%s %s%s; ", metric->name,
                unit_text(metric->unit, profile_total(profile, metric->name)).text,
                mark_of(profile, metric->name));
    }
    char *text = memory_stream_close(&line);
    page_print_line(page, "Events:     %ssee `tickprof report events`, or any view with --metric %s", text,
                    metrics.items[0]->name);
    free(text);
    VECTOR_FREE(&metrics);
    return true;
}

void counter_figures_print(const struct report *report, const struct run_totals *runs,
                           const struct page *page) {
    bool has_lines = false;
    for (size_t index = 0; index < RATIO_FIGURE_COUNT; index++)
        has_lines |= print_ratio(&report->profile, runs, index, page);
    has_lines |= print_sampled(&report->profile, page);
    if (has_lines && counters_are_of_user_mode(&report->profile))
        page_print_line(page, "            What happened in the kernel is left out of these counts.");
}

void counter_figures_add_facts(const struct report *report, const struct run_totals *runs,
                               struct table *table) {
    bool has_figures = false;
    struct memory_stream scaled;
    memory_stream_open(&scaled);
    for (enum figure figure = FIGURE_FIRST_OF_PMU; figure < FIGURE_COUNT; figure++) {
        has_figures |= runs->figures[figure].is_known;
        if (counters_is_scaled(&report->profile, counter_of_figure(figure).name))
            fprintf(scaled.file, "%s%s", ftell(scaled.file) ? " " : "", figure_name(figure));
    }
    const char *names = table_keep(table, memory_stream_close(&scaled));
    if (!has_figures) return;
    for (enum figure figure = FIGURE_FIRST_OF_PMU; figure < FIGURE_COUNT; figure++) {
        struct measure measure = runs->figures[figure];
        table_add_fact(table, figure_name(figure), COLUMN_INTEGER,
                       measure.is_known ? NUMBER_CELL(llround(measure.value)) : BLANK_CELL);
    }
    for (size_t index = 0; index < RATIO_FIGURE_COUNT; index++) {
        struct short_text value;
        bool is_known = find_ratio(runs, &ratios[index], false, &value);
        table_add_fact(table, ratios[index].field, COLUMN_REAL,
                       is_known ? TEXT_CELL(table_keep(table, memory_copy_string(value.text))) : BLANK_CELL);
    }
    table_add_fact(table, "scaled", COLUMN_TEXT, TEXT_CELL(names));
}
