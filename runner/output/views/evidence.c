#include "output/views/evidence.h"

#include "base/command_line.h"
#include "domain/gil.h"
#include "domain/run_scope.h"
#include "output/request.h"

#include <string.h>

#define GIL_WAITERS 0.5

enum { MAX_PATHS_IN_COMMAND = 4, MAX_COMMAND_COLUMNS = 120 };

// Threads that wake together may wait long in sum for a GIL that mostly lies free, so it must be busy too.
static struct lock_total sum_busy_gils(const struct report *report, const struct run_totals *runs) {
    struct lock_total sum = {0};
    for (uint32_t id = 1; id < report->waits.of_locks.count; id++) {
        const struct lock_row *lock = PROFILE_ROW(&report->profile, locks, id);
        if (!lock->name || strcmp(lock->name, LOCK_NAME_GIL) != 0) continue;
        uint32_t process_id = PROFILE_ROW(&report->profile, programs, lock->program_id)->process_id;
        const struct process_row *process = PROFILE_ROW(&report->profile, processes, process_id);
        double life_seconds = runs->collected_seconds / (double)report->profile.runs.count;
        if (process->end_ns != ROW_UNKNOWN)
            life_seconds = fmin(life_seconds, seconds_of(process->end_ns - process->start_ns));
        struct lock_total total = report->waits.of_locks.items[id];
        if (seconds_of(total.contention_ns) < GIL_WAITERS * life_seconds ||
            seconds_of(total.held_ns) < GIL_HELD_SHARE * life_seconds)
            continue;
        sum.contention_ns += total.contention_ns;
        sum.held_ns += total.held_ns;
    }
    return sum;
}

struct evidence evidence_of(const struct report *report, const struct run_totals *runs,
                            const struct time_use *use, const struct heap_story *heap) {
    struct evidence evidence = {report, runs,          use,
                                heap,   runs->figures, .cpu_seconds = seconds_of(runs->cpu_ns)};
    evidence.gils = sum_busy_gils(report, runs);
    evidence.is_long_enough =
        runs->collected_seconds >= EVIDENCE_MIN_SECONDS * (double)report->profile.runs.count;
    evidence.has_enough_samples = use->is_of_whole_runs && use->sample_count >= ENOUGH_SAMPLES;
    if (evidence.is_long_enough)
        evidence.cores_wanted =
            (evidence.cpu_seconds + runs->figures[FIGURE_RUN_QUEUE].value) / runs->collected_seconds;
    return evidence;
}

bool evidence_has_waits(const struct evidence *evidence) {
    return evidence->report->profile.runs.items[0].analyses & ANALYSIS_THREADING;
}

bool evidence_is_of_system(const struct evidence *evidence) {
    return run_is_system(evidence->report->profile.runs.items[0].source);
}

// Where the clocks missed a process, what the kernel counted may still show that the tree was busy.
bool evidence_knows_cpu_time(const struct evidence *evidence) {
    double counted_seconds = evidence->figures[FIGURE_USER].value + evidence->figures[FIGURE_SYSTEM].value;
    return !evidence->runs->cpu_is_lower_bound || (evidence->figures[FIGURE_USER].is_known &&
                                                   counted_seconds <= 1.25 * evidence->cpu_seconds + 0.05);
}

char *evidence_report_command(const struct evidence *evidence, const char *view, const char *function) {
    const struct report_options *options = &evidence->report->options;
    const char *words[MAX_PATHS_IN_COMMAND + 5] = {"tickprof", "report", view, function};
    size_t count = function ? 4 : 3;
    bool has_room = options->path_count <= MAX_PATHS_IN_COMMAND;
    for (size_t index = 0; has_room && index < options->path_count; index++)
        words[count++] = options->paths[index];
    if (!has_room) words[count] = "FILE...";
    return command_line_join((char *const *)words);
}

// The words up to the options.
static char *record_words(const struct evidence *evidence, analysis_set added) {
    analysis_set kept =
        evidence->report->profile.runs.items[0].analyses & (ANALYSIS_THREADING | ANALYSES_OF_HEAP);
    char *analyses = analysis_format(kept | added);
    const char *cgroup = run_scope_cgroup(evidence->report->profile.runs.items[0].source);
    const char *words[] = {"tickprof", "record", NULL, NULL, NULL};
    if (kept | added) words[2] = "--collect", words[3] = analyses;
    if (evidence_is_of_system(evidence)) words[2] = cgroup ? "--cgroup" : "--system", words[3] = cgroup;
    char *line = command_line_join((char *const *)words);
    free(analyses);
    return line;
}

// A command that is cut off or escaped would no longer be the one to run.
char *evidence_record_command(const struct evidence *evidence, analysis_set added, const char *options) {
    const char *command = evidence->report->profile.runs.items[0].command;
    char *shown = text_fit(command, MAX_COMMAND_COLUMNS), *start = record_words(evidence, added);
    char *line =
        !*command && evidence_is_of_system(evidence)
            ? memory_format("%s %s--duration %.0f", start, options,
                            ceil(seconds_of(evidence->runs->elapsed_ns)))
            : memory_format("%s %s-- %s", start, options, strcmp(shown, command) == 0 ? command : "COMMAND");
    free(start);
    free(shown);
    return line;
}
