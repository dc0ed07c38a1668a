// The summary's lists of what was missed, left running or killed.
#include "output/views/views.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"
#include "domain/run_scope.h"

#include <inttypes.h>
#include <signal.h>

#define MAX_LISTED 8
#define SEE_PROCESSES "; see `tickprof report processes`"

// A list whose heading appears with its first item.
struct list {
    const struct page *page;
    const char *heading;
    int64_t count;
};

// Counts an item, and says whether there is room to print it.
static bool list_admit(struct list *list) {
    if (list->count++ == 0) {
        page_print_blank_line(list->page);
        page_print_line(list->page, "%s:", list->heading);
    }
    return list->count <= MAX_LISTED;
}

static void list_end(const struct list *list, const char *hint) {
    if (list->count > MAX_LISTED)
        page_print_line(list->page, "  and %s more%s", text_count(list->count - MAX_LISTED).text, hint);
}

// The runs of one program that were missed for one reason.
struct missed {
    const struct program_row *first;
    int64_t count, cpu_ns;
};

static int by_cpu_time(const void *one, const void *other) {
    const struct missed *a = one, *b = other;
    return a->cpu_ns != b->cpu_ns ? COMPARE(b->cpu_ns, a->cpu_ns) : COMPARE(a->first->id, b->first->id);
}

// By program id. NULL where the report does not have all CPU time.
static int64_t *sum_cpu_times(const struct report *report) {
    if (report->is_narrowed || !metric_includes(&report->metric, METRIC_NAME_CPU)) return NULL;
    int64_t *sums = memory_zeroed(report->profile.programs.count + 1, sizeof *sums);
    VECTOR_EACH (bucket, &report->buckets)
        if (!bucket->is_wait) sums[report_program_of(report, bucket->thread_id)->id] += bucket->amount.value;
    return sums;
}

static void print_missed(const struct page *page, const struct missed *missed, bool has_time) {
    char *time = has_time ? memory_format("%9s  ", text_duration(missed->cpu_ns).text) : NULL;
    char *times = missed->count > 1 ? memory_format(" (%s times)", text_count(missed->count).text) : NULL;
    page_print_line(page, "  %s%s%s: it %s", time ? time : "", missed->first->name, times ? times : "",
                    missed->first->not_sampled);
    free(time);
    free(times);
}

static void print_unsampled_programs(const struct report *report, const struct page *page) {
    VECTOR(struct missed) all = {0};
    struct map numbers = {0};
    int64_t *cpu_times = sum_cpu_times(report);
    PROFILE_EACH (program, &report->profile, programs) {
        if (!program->not_sampled) continue;
        struct map_key key =
            map_key_of_string(map_key_of_string(0, program->name).first, program->not_sampled);
        size_t number = map_get(&numbers, key);
        if (!number || number > all.count) {
            VECTOR_PUSH(&all, {.first = program});
            map_put(&numbers, key, number = all.count);
        }
        all.items[number - 1].count++;
        all.items[number - 1].cpu_ns += cpu_times ? cpu_times[program->id] : 0;
    }
    VECTOR_SORT(&all, by_cpu_time);
    struct list list = {.page = page, .heading = "Not sampled"};
    VECTOR_EACH (missed, &all)
        if (list_admit(&list)) print_missed(page, missed, cpu_times);
    list_end(&list, SEE_PROCESSES);
    free(cpu_times);
    map_free(&numbers);
    VECTOR_FREE(&all);
}

static void print_running_processes(const struct report *report, const struct page *page) {
    struct list list = {.page = page, .heading = "Still running when the recording ended"};
    if (report->profile.is_recording) list.heading = "Still running";
    PROFILE_EACH (process, &report->profile, processes) {
        if (run_is_system(PROFILE_ROW(&report->profile, runs, process->run_id)->source)) continue;
        if (process->state == PROCESS_RUNNING && list_admit(&list))
            page_print_short_line(page, "  pid %" PRId64 ": %s", process->pid,
                                  report_command(report, process->id));
    }
    list_end(&list, SEE_PROCESSES);
}

static bool died_in_pipeline(const struct process_row *process) {
    return process->state == PROCESS_KILLED && process->status == SIGPIPE && process->parent_id;
}

static void print_killed_processes(const struct report *report, const struct page *page) {
    struct list list = {.page = page, .heading = "Killed by a signal"};
    PROFILE_EACH (process, &report->profile, processes) {
        if (process->state == PROCESS_KILLED && !died_in_pipeline(process) && list_admit(&list))
            page_print_short_line(page, "  pid %" PRId64 " by %s: %s", process->pid,
                                  process->status == ROW_UNKNOWN ? "an unknown signal"
                                                                 : text_signal(process->status).text,
                                  report_command(report, process->id));
    }
    list_end(&list, SEE_PROCESSES);
}

static void print_unread_modules(const struct profile *profile, const struct page *page) {
    struct list list = {.page = page, .heading = "Modules that could not be read"};
    PROFILE_EACH (module, profile, modules) {
        if (module->problem && list_admit(&list))
            page_print_line(page, "  %s: %s", module->path, module->problem);
    }
    list_end(&list, "");
}

static void print_unused_debug_information(const struct profile *profile, const struct page *page) {
    struct list list = {.page = page, .heading = "Debug information not used"};
    PROFILE_EACH (module, profile, modules) {
        if (module->debug_problem && list_admit(&list))
            page_print_line(page, "  %s: %s", module->path, module->debug_problem);
    }
    list_end(&list, "");
}

// Every kind is printed, since there are only so many: once, in the words of the first run that has it.
static void print_stored_notes(const struct profile *profile, struct list *list) {
    struct map counts = {0};
    PROFILE_EACH (note, profile, notes) {
        struct map_key key = map_key_of_string(0, note->name);
        map_put(&counts, key, map_get(&counts, key) + 1);
    }
    PROFILE_EACH (note, profile, notes) {
        struct map_key key = map_key_of_string(0, note->name);
        int64_t count = (int64_t)map_get(&counts, key);
        if (!count) continue;
        map_remove(&counts, key);
        list_admit(list);
        if (profile->runs.count == 1)
            page_print_line(list->page, "  %s", note->message);
        else
            page_print_line(list->page, "  In %s of %s runs, such as: %s", text_count(count).text,
                            text_count((int64_t)profile->runs.count).text, note->message);
    }
    map_free(&counts);
}

static void print_notes(const struct report *report, const struct page *page) {
    struct list list = {.page = page, .heading = "Notes"};
    print_stored_notes(&report->profile, &list);
    const struct process_row *first = NULL;
    int64_t others = 0;
    PROFILE_EACH (process, &report->profile, processes) {
        if (!died_in_pipeline(process)) continue;
        if (first) others++;
        if (!first) first = process;
    }
    if (!first) return;
    list_admit(&list);
    char *more = others ? memory_format(" (and %s more)", text_count(others).text) : memory_copy_string("");
    page_print_short_line(page, "  Ended by SIGPIPE, as is usual in a pipeline: %s%s",
                          report_command(report, first->id), more);
    free(more);
}

void incidents_print(const struct report *report, const struct page *page) {
    print_unsampled_programs(report, page);
    print_unread_modules(&report->profile, page);
    print_unused_debug_information(&report->profile, page);
    print_notes(report, page);
    print_running_processes(report, page);
    print_killed_processes(report, page);
}
