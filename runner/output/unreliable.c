#include "output/unreliable.h"

#include <string.h>

#define NOTE_NAME "in_step_with_tick"

// For a run that was cut short before it stored its notes.
#define USUAL_CAUSE                                                                                          \
    "A thread works in step with the kernel's tick, and the fine clock, which samples between ticks, was "   \
    "refused. Allow perf_event_open: `tickprof doctor` says what forbids it."

// That of the first run with such samples in the selection, or else of any run; or NULL.
static const char *find_note(const struct report *report) {
    uint32_t run_id = 0;
    VECTOR_EACH (bucket, &report->buckets)
        if (!run_id && bucket->is_in_step) run_id = report_run_of(report, bucket->thread_id)->id;
    PROFILE_EACH (note, &report->profile, notes)
        if ((!run_id || note->run_id == run_id) && strcmp(note->name, NOTE_NAME) == 0) return note->message;
    return NULL;
}

const char *unreliable_cause(const struct report *report) {
    const char *note = find_note(report);
    return note ? note : USUAL_CAUSE;
}

static char *describe_extent(const struct report *report) {
    return memory_format("%s (%s) of the %s time", text_duration(report->total.in_step).text,
                         text_percent(report->total.in_step, report->total.value).text, report->metric.word);
}

char *unreliable_warning(const struct report *report) {
    if (!report->total.in_step) return NULL;
    char *extent = describe_extent(report);
    char *warning = memory_format("Shares are unreliable for %s. %s", extent, unreliable_cause(report));
    free(extent);
    return warning;
}

void unreliable_add_to_table(struct table *table, const struct report *report) {
    if (!report->total.in_step) return;
    table_add_note(table, unreliable_warning(report));
    table_add_fact(table, "unreliable", COLUMN_VALUE, NUMBER_CELL(report->total.in_step));
    table->flags_unreliable_rows = true;
}

void unreliable_print_line(const struct report *report, bool notes_follow, const struct page *page) {
    if (!report->total.in_step) return;
    char *extent = describe_extent(report);
    page_print_line(page, "Shares:     unreliable for %s. %s", extent,
                    notes_follow && find_note(report)
                        ? "It was spent in step with the kernel's tick: see the notes."
                        : unreliable_cause(report));
    free(extent);
}

bool unreliable_is_among(const struct report *report, const struct timed_sample *first,
                         const struct timed_sample *end) {
    while (first < end && !report->buckets.items[first->bucket].is_in_step) first++;
    return first < end;
}

bool unreliable_spares(const struct request *request, unsigned keys) {
    enum { KEYS_OF_WHOLE_THREADS = KEY_RANK | KEY_COMMAND | KEY_PROCESS | KEY_THREAD };
    VECTOR_EACH (filter, &request->filters) keys |= filter->key;
    return !(keys & ~(unsigned)KEYS_OF_WHOLE_THREADS) && !request->report->metric.modes;
}
