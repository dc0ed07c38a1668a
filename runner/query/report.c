#include "query/report.h"

#include "base/memory.h"
#include "query/frames_in_time.h"
#include "query/waits.h"
#include "store/read/combiner.h"

#include <string.h>

#define UNKNOWN_PROGRAM "[unknown program]"

struct loading {
    struct report *report;
    struct map tallies; // To their index plus one.
    struct frames_in_time frames;
};

static void add_sample(void *context, const struct sample_row *sample) {
    struct loading *loading = context;
    struct report *report = loading->report;
    const struct report_options *options = &report->options;
    if (sample->wait) {
        waits_add(report, &loading->tallies, sample);
        return;
    }
    bool counts = options->metric == METRIC_CPU || options->metric == METRIC_WALL;
    if (counts) report->whole_ns += sample->value;
    if (options->has_period && (sample->time_ns < options->from_ns || sample->time_ns >= options->to_ns))
        return;
    if (options->keeps_states && options->metric != METRIC_CPU)
        VECTOR_PUSH(&report->states, {sample->thread_id, STATE_RUNNING, sample->time_ns - sample->value,
                                      sample->time_ns, sample->value});
    if (!counts) return;
    uint32_t scope_id = frames_in_time_scope_of(&loading->frames, &report->profile, sample);
    struct map_key key = MAP_KEY((uint64_t)scope_id << 32 | sample->thread_id, sample->stack_id);
    size_t number = map_get(&loading->tallies, key);
    if (!number) {
        VECTOR_PUSH(&report->tallies,
                    {.thread_id = sample->thread_id, .stack_id = sample->stack_id, .scope_id = scope_id});
        map_put(&loading->tallies, key, number = report->tallies.count);
    }
    struct tally *tally = &report->tallies.items[number - 1];
    struct amount amount = {sample->value, sample->kind != SAMPLE_CLOCK};
    amount_add(&tally->amount, amount);
    amount_add(&report->total, amount);
    if (sample->kind == SAMPLE_CLOCK) tally->clock_ns += sample->value;
    if (options->keeps_moments) VECTOR_PUSH(&report->moments, {sample->time_ns, sample->value, number - 1});
}

static int compare_moments(const void *left_item, const void *right_item, void *context) {
    const struct moment *left = left_item, *right = right_item;
    const struct tally *tallies = context;
    int order = COMPARE(tallies[left->tally].thread_id, tallies[right->tally].thread_id);
    return order ? order : COMPARE(left->time_ns, right->time_ns);
}

static bool read_files(struct report *report, struct error *error) {
    struct combiner combiner = {.profile = &report->profile};
    struct loading loading = {.report = report};
    bool was_read = true;
    for (size_t index = 0; was_read && index < report->options.path_count; index++) {
        was_read = combiner_read(&combiner, report->options.paths[index],
                                 (struct profile_visitor){add_sample, &loading}, error);
        if (index == 0) report->runs_of_first_path = report->profile.runs.count;
        map_free(&loading.tallies); // The next file has other threads.
    }
    memcpy(report->repeated, combiner.repeated, sizeof report->repeated);
    frames_in_time_free(&loading.frames);
    combiner_free(&combiner);
    return was_read;
}

bool report_load(struct report *report, const struct report_options *options, struct error *error) {
    *report = (struct report){.options = *options, .is_narrowed = options->has_period};
    if (!read_files(report, error)) {
        report_free(report);
        return false;
    }
    if (report->moments.count)
        qsort_r(report->moments.items, report->moments.count, sizeof(struct moment), compare_moments,
                report->tallies.items);
    report->last_program_ids = memory_zeroed(report->profile.processes.count + 1, sizeof(uint32_t));
    PROFILE_EACH (program, &report->profile, programs)
        report->last_program_ids[program->process_id] = program->id;
    VECTOR_EACH (location, &report->profile.locations)
        if (options->folds_inlined) location->frame_count = 1;
    return true;
}

void report_free(struct report *report) {
    profile_free(&report->profile);
    VECTOR_FREE(&report->tallies);
    VECTOR_FREE(&report->moments);
    VECTOR_FREE(&report->states);
    VECTOR_FREE(&report->waits.of_locks);
    map_free(&report->waits.verdicts);
    free(report->last_program_ids);
}

void report_narrow(struct report *report, const bool *is_wanted) {
    size_t *new_indexes = memory_zeroed(report->tallies.count, sizeof *new_indexes), kept = 0;
    report->total = (struct amount){0};
    for (size_t index = 0; index < report->tallies.count; index++) {
        if (!is_wanted[index]) continue;
        amount_add(&report->total, report->tallies.items[index].amount);
        new_indexes[index] = kept;
        report->tallies.items[kept++] = report->tallies.items[index];
    }
    report->tallies.count = kept;
    kept = 0;
    VECTOR_EACH (moment, &report->moments)
        if (is_wanted[moment->tally])
            report->moments.items[kept++] =
                (struct moment){moment->time_ns, moment->weight_ns, new_indexes[moment->tally]};
    report->moments.count = kept;
    report->is_narrowed = true;
    free(new_indexes);
}

uint32_t report_thread_at(const struct report *report, size_t index) {
    return report->tallies.items[report->moments.items[index].tally].thread_id;
}

size_t report_end_of_thread(const struct report *report, size_t index) {
    uint32_t thread_id = report_thread_at(report, index);
    while (index < report->moments.count && report_thread_at(report, index) == thread_id) index++;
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

const char *report_process_name(const struct report *report, uint32_t process_id) {
    uint32_t program_id = report->last_program_ids[process_id];
    return program_id ? PROFILE_ROW(&report->profile, programs, program_id)->name : UNKNOWN_PROGRAM;
}

const char *report_command(const struct report *report, uint32_t process_id) {
    uint32_t program_id = report->last_program_ids[process_id];
    const char *command = program_id ? PROFILE_ROW(&report->profile, programs, program_id)->command : "";
    return *command ? command : report_process_name(report, process_id);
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
