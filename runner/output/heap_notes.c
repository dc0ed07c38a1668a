#include "output/heap_notes.h"

#include "output/units.h"
#include "query/heap_sites.h"

void heap_notes_add_unseen(struct table *table, const struct profile *profile) {
    struct map seen = {0};
    PROFILE_EACH (note, profile, notes) {
        struct map_key key = map_key_of_string(0, note->name);
        if (!heap_note_is_of_unseen(note) || map_get(&seen, key)) continue;
        table_add_note(table, memory_copy_string(note->message));
        map_put(&seen, key, true);
    }
    map_free(&seen);
}

static int64_t sum_still_live(const struct report *report) {
    int64_t sum = 0;
    VECTOR_EACH (bucket, &report->buckets)
        if (heap_fate_of(report, report_process_of(report, bucket->thread_id)) != FATE_EXITED)
            sum += bucket->amount.value;
    return sum;
}

void heap_notes_add(struct table *table, const struct report *report) {
    if (!report->metric.is_of_heap) return;
    int64_t live =
        report->metric.kind == METRIC_LEVEL && !report->metric.is_peak ? sum_still_live(report) : 0;
    if (live > 0)
        table_add_note(
            table, memory_format("%s is still live in processes that had not exited, and need not be a leak.",
                                 live == report->total.value ? "All of it"
                                                             : unit_text(report->metric.unit, live).text));
    heap_notes_add_unseen(table, &report->profile);
}

void heap_notes_print(const struct profile *profile, const char *sentence, const struct page *page) {
    struct table table = {0};
    heap_notes_add_unseen(&table, profile);
    page_print_line(page, "%s", sentence);
    VECTOR_EACH (note, &table.notes) page_print_line(page, "%s", *note);
    table_free(&table);
}

bool heap_notes_replace_table(const struct report *report, const struct page *page) {
    if (page->format != PAGE_TEXT || !report->metric.is_of_heap ||
        !heap_is_wholly_unseen(&report->profile, 1, UINT32_MAX))
        return false;
    heap_notes_print(&report->profile, HEAP_NOTHING_SEEN, page);
    return true;
}
