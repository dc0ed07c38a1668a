#include "query/report.h"

#include "base/memory.h"

#include <string.h>

#define UNKNOWN_PROGRAM "[unknown program]"

void report_free(struct report *report) {
    function_names_free(&report->names);
    profile_free(&report->profile);
    VECTOR_FREE(&report->buckets);
    VECTOR_FREE(&report->timeline);
    VECTOR_FREE(&report->states);
    VECTOR_FREE(&report->waits.of_locks);
    VECTOR_FREE(&report->run_modes);
    heap_use_free(&report->heap);
    metric_free(&report->metric);
    free(report->language_stacks);
    free(report->last_program_ids);
}

void report_narrow(struct report *report, const bool *is_wanted) {
    size_t *new_indexes = memory_zeroed(report->buckets.count, sizeof *new_indexes), kept = 0;
    report->total = (struct amount){0};
    for (size_t index = 0; index < report->buckets.count; index++) {
        if (!is_wanted[index]) continue;
        amount_add(&report->total, report->buckets.items[index].amount);
        new_indexes[index] = kept;
        report->buckets.items[kept++] = report->buckets.items[index];
    }
    report->buckets.count = kept;
    kept = 0;
    VECTOR_EACH (sample, &report->timeline)
        if (is_wanted[sample->bucket])
            report->timeline.items[kept++] = (struct timed_sample){
                sample->time_ns, sample->value, (uint32_t)new_indexes[sample->bucket], sample->duration_us};
    report->timeline.count = kept;
    report->is_narrowed = true;
    free(new_indexes);
}

bool report_is_of_thread_time(const struct report *report) {
    return metric_includes(&report->metric, METRIC_NAME_CPU) ||
           metric_includes(&report->metric, METRIC_NAME_WAIT);
}

uint32_t report_timeline_thread(const struct report *report, size_t bucket) {
    const struct thread_row *thread =
        PROFILE_ROW(&report->profile, threads, report->buckets.items[bucket].thread_id);
    return report->options.joins_names && thread->stored_id ? thread->stored_id : thread->id;
}

static int compare_timed_samples(const void *left_item, const void *right_item, void *context) {
    const struct timed_sample *left = left_item, *right = right_item;
    int order = COMPARE(report_timeline_thread(context, left->bucket),
                        report_timeline_thread(context, right->bucket));
    return order ? order : COMPARE(left->time_ns, right->time_ns);
}

void report_sort_timeline(struct report *report) {
    if (report->timeline.count)
        qsort_r(report->timeline.items, report->timeline.count, sizeof(struct timed_sample),
                compare_timed_samples, report);
}

uint32_t report_thread_at(const struct report *report, size_t index) {
    return report_timeline_thread(report, report->timeline.items[index].bucket);
}

size_t report_end_of_thread(const struct report *report, size_t index) {
    uint32_t thread_id = report_thread_at(report, index);
    while (index < report->timeline.count && report_thread_at(report, index) == thread_id) index++;
    return index;
}

const struct program_row *report_program_of(const struct report *report, uint32_t thread_id) {
    return PROFILE_ROW(&report->profile, programs,
                       PROFILE_ROW(&report->profile, threads, thread_id)->program_id);
}

const struct process_row *report_process_of(const struct report *report, uint32_t thread_id) {
    return PROFILE_ROW(&report->profile, processes, report_program_of(report, thread_id)->process_id);
}

const struct run_row *report_run_of(const struct report *report, uint32_t thread_id) {
    return PROFILE_ROW(&report->profile, runs, report_process_of(report, thread_id)->run_id);
}

bool report_has_ranks(const struct report *report) {
    PROFILE_EACH (run, &report->profile, runs)
        if (run->rank != ROW_UNKNOWN) return true;
    return false;
}

int64_t report_end_of(const struct report *report, const struct process_row *process) {
    int64_t end_ns = process->end_ns;
    if (end_ns == ROW_UNKNOWN && process->state == PROCESS_RUNNING)
        end_ns = PROFILE_ROW(&report->profile, runs, process->run_id)->elapsed_ns;
    return end_ns >= process->start_ns ? end_ns : ROW_UNKNOWN;
}

const char *report_program_name(const struct program_row *program) {
    return program->title ? program->title : program->name;
}

const char *report_process_name(const struct report *report, uint32_t process_id) {
    uint32_t program_id = report->last_program_ids[process_id];
    return program_id ? report_program_name(PROFILE_ROW(&report->profile, programs, program_id))
                      : UNKNOWN_PROGRAM;
}

const char *report_command(const struct report *report, uint32_t process_id) {
    uint32_t program_id = report->last_program_ids[process_id];
    if (!program_id) return UNKNOWN_PROGRAM;
    const struct program_row *program = PROFILE_ROW(&report->profile, programs, program_id);
    return !program->title && *program->command ? program->command : report_program_name(program);
}

const struct profile_frame *report_frames(const struct report *report, uint32_t stack_id, size_t *count) {
    const struct profile *profile = &report->profile;
    const struct profile_location *location =
        PROFILE_ROW(profile, locations, PROFILE_ROW(profile, stacks, stack_id)->location_id);
    *count = location->frame_count;
    return &profile->frames.items[location->first_frame];
}

const struct profile_frame *report_leaf(const struct report *report, uint32_t stack_id) {
    size_t count;
    const struct profile_frame *frames = report_frames(report, stack_id, &count);
    return &frames[count - 1];
}

const char *report_module_path(const struct report *report, uint32_t function_id) {
    uint32_t module_id = PROFILE_ROW(&report->profile, functions, function_id)->module_id;
    return module_id ? PROFILE_ROW(&report->profile, modules, module_id)->path : "";
}

const char *report_module_name(const struct report *report, uint32_t function_id) {
    return basename(report_module_path(report, function_id));
}

const char *report_file_path(const struct report *report, uint32_t file_id) {
    return file_id ? PROFILE_ROW(&report->profile, files, file_id)->path : "";
}

char *report_function_label(const struct report *report, uint32_t function_id) {
    const struct profile_function *function = PROFILE_ROW(&report->profile, functions, function_id);
    const char *name = *function->name ? function->name : "[no name]";
    const char *module = report_module_name(report, function_id);
    if (function->kind != FUNCTION_UNNAMED || !*module) return memory_copy_string(name);
    return *module == '[' ? memory_format("%s %s", name, module) : memory_format("%s [%s]", name, module);
}
