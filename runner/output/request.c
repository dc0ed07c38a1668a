#include "output/request.h"

#include "base/text.h"

bool request_finish_table(const struct request *request, struct table *table) {
    const struct report *report = request->report;
    struct amount total = report->total;
    table_add_fact(table, "selected_seconds", COLUMN_DURATION, NUMBER_CELL(total.ns));
    table_add_fact(table, "selected_samples", COLUMN_INTEGER, NUMBER_CELL(total.samples));
    if (report->is_narrowed && !total.ns) {
        bool tests_code = false;
        VECTOR_EACH (filter, &request->filters)
            tests_code |= filter->key == KEY_FUNCTION && !filter->excludes;
        table_add_note(
            table, memory_format(
                       "No samples are selected.%s",
                       tests_code ? " function= selects a function's own code; stack= adds all that it calls."
                                  : ""));
    } else if (report->is_narrowed && request->page.format == PAGE_TEXT) {
        table_add_note(table, memory_format("Shares are of the selected %s, which is %s of all.",
                                            text_duration(total.ns).text,
                                            text_percent(total.ns, report->whole_ns).text));
    }
    if (report->options.metric == METRIC_CPU && total.samples && total.samples < ENOUGH_SAMPLES &&
        request->page.format == PAGE_TEXT)
        table_add_note(
            table, memory_format("Too few samples to judge by: %s in all.", text_count(total.samples).text));
    table_print(table, &request->page);
    table_free(table);
    return true;
}
