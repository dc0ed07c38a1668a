// The summary's lines on a threading run.
#include "output/views/views.h"

#include "base/text.h"
#include "output/stack_text.h"
#include "query/waits.h"

#include <string.h>

static bool were_hooks_missing(const struct profile *profile) {
    PROFILE_EACH (note, profile, notes)
        if (strcmp(note->name, NOTE_METRICS_NOT_SAMPLED) == 0) return true;
    return false;
}

static void print_locks(const struct report *report, const struct page *page) {
    const struct wait_totals *waits = &report->waits;
    size_t worst = 0;
    for (size_t id = 1; id < waits->of_locks.count; id++)
        if (waits->of_locks.items[id].contention_ns > waits->of_locks.items[worst].contention_ns) worst = id;
    if (!worst) {
        page_print_line(page, "Locks:      %s",
                        were_hooks_missing(&report->profile) ? "not observed"
                                                             : "no call found its lock taken");
        return;
    }
    char *name = stack_text_lock(report, (uint32_t)worst);
    page_print_short_line(
        page, "Locks:      %s of contention, %s of it for %s", text_duration(waits->contention_ns).text,
        text_percent(waits->of_locks.items[worst].contention_ns, waits->contention_ns).text, name);
    free(name);
}

void waiting_print(const struct report *report, const struct page *page) {
    if (!waits_are_known(report)) return;
    const int64_t *of_kinds = report->waits.of_kinds;
    int64_t other_ns = 0;
    for (enum wait_kind kind = WAIT_CONDITION; kind < WAIT_READY; kind++) other_ns += of_kinds[kind];
    print_locks(report, page);
    page_print_line(page, "Off CPU:    over all threads, %s in other waits, %s ready to run, %s unobserved",
                    text_duration(other_ns).text, text_duration(of_kinds[WAIT_READY]).text,
                    text_duration(of_kinds[WAIT_UNOBSERVED]).text);
}
