#include "output/views/snapshot.h"

#include "base/clock.h"
#include "base/text.h"
#include "domain/run_scope.h"
#include "output/units.h"
#include "output/views/counter_figures.h"

#include <math.h>
#include <string.h>

#define CORES_USED "cores_used"

struct snapshot_view snapshot_take(const struct report *report) {
    struct snapshot_view snapshot = {report, run_totals_of(&report->profile), .use = time_use_of(report),
                                     .heap = heap_story_of(report, KEY_COMMAND)};
    snapshot.findings = findings_of(report, &snapshot.runs, &snapshot.use, &snapshot.heap);
    return snapshot;
}

void snapshot_free(struct snapshot_view *snapshot) {
    findings_free(&snapshot->findings);
    heap_story_free(&snapshot->heap);
}

static struct short_text text_cores(double cores, int digits) {
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f", digits, cores);
    return result;
}

// `unit` is any figure with the measure's unit.
static struct short_text text_measure(struct measure measure, enum figure unit) {
    if (!measure.is_known) return (struct short_text){"unavailable"};
    bool is_whole = measure.value == floor(measure.value) && unit != FIGURE_IDLE_CORES;
    struct short_text amount = figure_is_time(unit)    ? text_duration(llround(measure.value * NS_PER_SECOND))
                               : figure_is_size(unit)  ? unit_text(METRIC_BYTES, llround(measure.value))
                               : figure_is_cores(unit) ? text_cores(measure.value, is_whole ? 0 : 2)
                                                       : text_count(llround(measure.value));
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%s%.32s", measure.is_lower_bound ? "at least " : "",
             amount.text);
    return result;
}

static struct short_text text_of(const struct run_totals *runs, enum figure figure) {
    return text_measure(runs->figures[figure], figure);
}

static struct short_text text_of_sum(const struct run_totals *runs, enum figure first, enum figure second) {
    struct measure left = runs->figures[first], right = runs->figures[second];
    return text_measure((struct measure){left.value + right.value, left.is_known && right.is_known,
                                         left.is_lower_bound || right.is_lower_bound},
                        first);
}

static void print_main_figures(const struct run_totals *runs, const char *cores, const struct page *page) {
    page_print_line(page, "Cores:      %s; run-queue delay %s; cgroup throttling %s", cores,
                    text_of(runs, FIGURE_RUN_QUEUE).text, text_of(runs, FIGURE_THROTTLED).text);
    page_print_line(page, "Usage:      user %s, system %s; context switches %s; page faults %s",
                    text_of(runs, FIGURE_USER).text, text_of(runs, FIGURE_SYSTEM).text,
                    text_of_sum(runs, FIGURE_VOLUNTARY_SWITCHES, FIGURE_INVOLUNTARY_SWITCHES).text,
                    text_of_sum(runs, FIGURE_MINOR_FAULTS, FIGURE_MAJOR_FAULTS).text);
    page_print_line(page, "Data:       peak memory %s (largest process); read %s, written %s",
                    text_of(runs, FIGURE_PEAK_MEMORY).text, text_of(runs, FIGURE_READ).text,
                    text_of(runs, FIGURE_WRITTEN).text);
}

static void print_all_figures(const struct run_totals *runs, const char *cores, const struct page *page) {
    bool has_no_quota =
        !runs->figures[FIGURE_QUOTA_CORES].is_known && runs->figures[FIGURE_THROTTLED].is_known;
    page_print_line(page, "Cores:      %s (affinity %s, quota %s); left idle %s", cores,
                    text_of(runs, FIGURE_AFFINITY_CORES).text,
                    has_no_quota ? "none seen" : text_of(runs, FIGURE_QUOTA_CORES).text,
                    text_of(runs, FIGURE_IDLE_CORES).text);
    page_print_line(page, "Run queue:  delay %s (summed over threads)", text_of(runs, FIGURE_RUN_QUEUE).text);
    page_print_line(page, "Throttled:  %s (the whole cgroup, summed over CPUs)",
                    text_of(runs, FIGURE_THROTTLED).text);
    page_print_line(page, "Usage:      user %s, system %s", text_of(runs, FIGURE_USER).text,
                    text_of(runs, FIGURE_SYSTEM).text);
    page_print_line(page, "Switches:   voluntary %s, involuntary %s",
                    text_of(runs, FIGURE_VOLUNTARY_SWITCHES).text,
                    text_of(runs, FIGURE_INVOLUNTARY_SWITCHES).text);
    page_print_line(page, "Faults:     minor %s, major %s", text_of(runs, FIGURE_MINOR_FAULTS).text,
                    text_of(runs, FIGURE_MAJOR_FAULTS).text);
    page_print_line(page, "Memory:     peak %s (resident, of the largest process)",
                    text_of(runs, FIGURE_PEAK_MEMORY).text);
    page_print_line(page, "Data:       read %s, written %s (pipes and cached files too)",
                    text_of(runs, FIGURE_READ).text, text_of(runs, FIGURE_WRITTEN).text);
    page_print_line(page, "Storage:    read %s, written %s", text_of(runs, FIGURE_STORAGE_READ).text,
                    text_of(runs, FIGURE_STORAGE_WRITTEN).text);
}

// The kernel keeps no more for a cgroup or the machine.
static void print_system_figures(const struct run_totals *runs, const char *cores, const struct page *page) {
    page_print_line(page, "Cores:      %s; left idle %s; run-queue delay %s; cgroup throttling %s", cores,
                    text_of(runs, FIGURE_IDLE_CORES).text, text_of(runs, FIGURE_RUN_QUEUE).text,
                    text_of(runs, FIGURE_THROTTLED).text);
    page_print_line(page, "Usage:      user %s, system %s; page faults %s", text_of(runs, FIGURE_USER).text,
                    text_of(runs, FIGURE_SYSTEM).text,
                    text_of_sum(runs, FIGURE_MINOR_FAULTS, FIGURE_MAJOR_FAULTS).text);
}

static void print_scope(const struct snapshot_view *snapshot, const struct page *page) {
    if (snapshot->report->is_narrowed)
        page_print_line(page, "            These figures are of the whole run, not of the selection.");
    if (snapshot->runs.paused_ns)
        page_print_line(
            page, "            Of these figures, only cores used and run-queue delay leave out the pauses.");
    if (snapshot->report->profile.runs.count > 1)
        page_print_line(page, "            Cores are the mean of the runs; peak memory and throttling the "
                              "most; the rest sums.");
}

void snapshot_print_text(const struct snapshot_view *snapshot, bool is_detailed, const struct page *page) {
    const struct run_totals *runs = &snapshot->runs;
    char *cores = memory_format("used %s of %s", text_measure(runs->cores_used, FIGURE_IDLE_CORES).text,
                                runs->figures[FIGURE_CORES_AVAILABLE].is_known
                                    ? text_of(runs, FIGURE_CORES_AVAILABLE).text
                                    : "an unknown number");
    if (run_is_system(snapshot->report->profile.runs.items[0].source))
        print_system_figures(runs, cores, page);
    else
        (is_detailed ? print_all_figures : print_main_figures)(runs, cores, page);
    free(cores);
    counter_figures_print(snapshot->report, runs, page);
    print_scope(snapshot, page);
    if (is_detailed || snapshot->findings.count) page_print_blank_line(page);
    if (is_detailed && !snapshot->findings.count) page_print_line(page, "Finding:    Nothing stands out.");
    VECTOR_EACH (finding, &snapshot->findings) {
        page_print_line(page, "Finding:    %s: %s", finding->title, finding->evidence);

        const struct finding *following = finding + 1;
        if (following < snapshot->findings.items + snapshot->findings.count &&
            strcmp(following->next_command, finding->next_command) == 0)
            continue;

        // Unwrapped, so that it can be copied.
        page_print_line(&(struct page){.out = page->out}, "Next:       %s", finding->next_command);
    }
}

static void add_measure(struct table *table, const char *name, struct measure measure, enum figure unit) {
    enum column_type type = figure_is_time(unit)    ? COLUMN_DURATION
                            : figure_is_cores(unit) ? COLUMN_REAL
                                                    : COLUMN_INTEGER;
    struct cell cell = BLANK_CELL;
    if (measure.is_known && type == COLUMN_REAL)
        cell = TEXT_CELL(table_keep(table, memory_copy_string(text_cores(measure.value, 3).text)));
    else if (measure.is_known)
        cell = NUMBER_CELL(llround(measure.value * (type == COLUMN_DURATION ? NS_PER_SECOND : 1)));
    table_add_fact(table, name, type, cell);
}

static void add_word(struct memory_stream *words, const char *word) {
    fprintf(words->file, "%s%s", ftell(words->file) ? " " : "", word);
}

void snapshot_add_facts(const struct snapshot_view *snapshot, struct table *table) {
    const struct run_totals *runs = &snapshot->runs;
    struct memory_stream words;
    memory_stream_open(&words);
    add_measure(table, CORES_USED, runs->cores_used, FIGURE_IDLE_CORES);
    if (runs->cores_used.is_lower_bound) add_word(&words, CORES_USED);
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure < FIGURE_FIRST_OF_PMU)
            add_measure(table, figure_name(figure), runs->figures[figure], figure);
        if (runs->figures[figure].is_lower_bound) add_word(&words, figure_name(figure));
    }
    table_add_fact(table, "lower_bounds", COLUMN_TEXT,
                   TEXT_CELL(table_keep(table, memory_stream_close(&words))));
    memory_stream_open(&words);
    VECTOR_EACH (finding, &snapshot->findings) add_word(&words, finding->name);
    table_add_fact(table, "findings", COLUMN_TEXT, TEXT_CELL(table_keep(table, memory_stream_close(&words))));
    counter_figures_add_facts(snapshot->report, runs, table);
}
