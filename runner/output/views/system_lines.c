#include "output/views/system_lines.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "domain/run_scope.h"

#include <math.h>

enum { MAX_PROGRAMS = 6 };

static const char *source_of(const struct report *report) { return report->profile.runs.items[0].source; }

static const char *scope_of(const struct report *report) {
    return run_scope_cgroup(source_of(report)) ? source_of(report) : "the whole machine";
}

void system_lines_print_scope(const struct report *report, const struct page *page) {
    if (!run_is_system(source_of(report))) return;
    bool has_others = false;
    PROFILE_EACH (run, &report->profile, runs)
        has_others |= !run->source || strcmp(run->source, source_of(report)) != 0;
    page_print_line(page, "Profiled:   %s%s", scope_of(report), has_others ? ", and more in other runs" : "");
}

void system_lines_add_facts(struct table *table, const struct report *report) {
    if (run_is_system(source_of(report)))
        table_add_fact(table, "scope", COLUMN_TEXT, TEXT_CELL(source_of(report)));
}

// The kernel's count runs on through pauses.
bool system_lines_print_accounted(const struct report *report, const struct run_totals *runs,
                                  const struct page *page) {
    if (!run_is_system(source_of(report))) return false;
    struct measure user = runs->figures[FIGURE_USER], system = runs->figures[FIGURE_SYSTEM];
    int64_t counted_ns = llround((user.value + system.value) * NS_PER_SECOND);
    if (counted_ns > 0 && !user.is_lower_bound && !runs->paused_ns)
        page_print_line(page, "Accounted:  %s of the %s in %s", text_percent(runs->cpu_ns, counted_ns).text,
                        text_duration(counted_ns).text,
                        run_scope_cgroup(source_of(report)) ? "the cgroup's own count" : "/proc/stat");
    return true;
}

struct program_total {
    const char *name;
    int64_t value;
};

static int by_value(const void *left, const void *right) {
    const struct program_total *one = left, *other = right;
    return one->value != other->value ? COMPARE(other->value, one->value) : strcmp(one->name, other->name);
}

void system_lines_print_programs(const struct report *report, const struct page *page) {
    if (!run_is_system(source_of(report)) || report->total.value <= 0) return;
    VECTOR(struct program_total) totals = {0};
    struct map numbers = {0};
    VECTOR_EACH (bucket, &report->buckets) {
        const char *name = report_program_of(report, bucket->thread_id)->name;
        size_t number = map_get(&numbers, map_key_of_string(0, name));
        if (!number || number > totals.count) {
            VECTOR_PUSH(&totals, {name, 0});
            map_put(&numbers, map_key_of_string(0, name), number = totals.count);
        }
        totals.items[number - 1].value += bucket->amount.value;
    }
    VECTOR_SORT(&totals, by_value);
    struct memory_stream line;
    memory_stream_open(&line);
    for (size_t index = 0; index < totals.count && index < MAX_PROGRAMS; index++)
        fprintf(line.file, "%s%s %s", index ? ", " : "", totals.items[index].name,
                text_percent(totals.items[index].value, report->total.value).text);
    if (totals.count > MAX_PROGRAMS)
        fprintf(line.file, " and %s more", text_count((int64_t)(totals.count - MAX_PROGRAMS)).text);
    char *text = memory_stream_close(&line);
    page_print_line(page, "Programs:   %s", text);
    free(text);
    map_free(&numbers);
    VECTOR_FREE(&totals);
}
