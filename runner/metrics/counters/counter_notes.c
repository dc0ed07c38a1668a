#include "metrics/counters/counter_notes.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <sys/param.h>

enum { LEAST_PERCENT = 10 };

// Takes over the message.
static void put_note(struct sink *sink, const char *name, uint64_t count, char *message) {
    sink->put_note(sink, &(struct note){name, message, count});
    free(message);
}

static void note_scaling(struct sink *sink, const struct counter *counter, double share) {
    char *name = memory_format("%s" NOTE_SUFFIX_SCALED, counter->name);
    put_note(sink, name, 1,
             share > 0
                 ? memory_format("The count of %s is scaled: it had a counter of the PMU's for %.0f%% of the "
                                 "time. Fewer events at once give exact counts.",
                                 counter->name, fmax(1, 100 * share))
                 : memory_format("The count of %s is unknown: it never had a counter of the PMU's. Ask for "
                                 "fewer events at once.",
                                 counter->name));
    free(name);
}

// A clock counts the kernel's time in any case.
static void note_user_mode(struct sink *sink, const struct counter_list *list) {
    struct memory_stream names;
    memory_stream_open(&names);
    uint64_t count = 0;
    for (const struct counter *counter = list->items; counter < list->items + list->count; counter++)
        if (counter->is_user_only && !counter_is_clock(counter))
            fprintf(names.file, "%s%s", count++ ? ", " : "", counter->name);
    char *text = memory_stream_close(&names);
    if (count)
        put_note(sink, NOTE_USER_ONLY, count,
                 memory_format(
                     "Counted in user mode only: %s. The kernel's part takes kernel.perf_event_paranoid at "
                     "1 or less or CAP_PERFMON, and no ':u'.",
                     text));
    free(text);
}

static void note_native_stacks(struct sink *sink, const struct counter *counter, int64_t native,
                               int64_t count) {
    if (!native || native < count / 100 * LEAST_PERCENT) return;
    char *name = memory_format("%s_native_stacks", counter->name);
    put_note(sink, name, 1,
             memory_format(
                 "%s of %s are in Python or Java programs, and may lack the language's own frames. %s",
                 text_percent(MIN(native, count), count).text, counter->name,
                 counter_has_escort(counter)
                     ? "Faults have those in user mode, from a program's first tick on, and from Linux 5.13."
                     : "Of the events, only page-faults and minor-faults have those."));
    free(name);
}

void counter_notes_put(const struct counter_list *list, const struct counter_totals *totals,
                       struct sink *sink) {
    for (size_t index = 0; index < list->count; index++) {
        const struct counter_total *total = &totals->items[index];
        enum figure figure = counter_figure(&list->items[index]);
        if (!totals->is_known[index]) continue;
        if (figure != FIGURE_COUNT && total->counted_share > 0)
            sink->put_figure(sink, figure, MEASURE(total->count));
        if (total->counted_share < 1) note_scaling(sink, &list->items[index], total->counted_share);
        note_native_stacks(sink, &list->items[index], totals->without_language[index], total->count);
    }
    note_user_mode(sink, list);
    int64_t lost = (int64_t)totals->items[0].lost_samples, cut = (int64_t)totals->cut_stacks;
    if (lost)
        put_note(
            sink, "event_samples_dropped", (uint64_t)lost,
            memory_format("%s sample%s of events did not fit in perf's buffers, so their counts are under "
                          "[unsampled]. A higher `ulimit -l` or a longer --interval helps.",
                          text_count(lost).text, text_plural(lost)));
    if (cut)
        put_note(
            sink, "event_stacks_cut", (uint64_t)cut,
            memory_format(
                "%s stack%s of events went on beyond the part that perf copies, and lost the outer frames.",
                text_count(cut).text, text_plural(cut)));
}
