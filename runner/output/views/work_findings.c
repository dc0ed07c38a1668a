#include "output/views/work_findings.h"

#include "domain/run_scope.h"
#include "output/request.h"
#include "output/views/core_findings.h"

#include <string.h>

#define MIN_SECONDS_OF_START_UP 0.1 // That is read from clocks.
#define KERNEL_SHARE 0.5
#define START_UP_SHARE 0.4
#define UNOPTIMISED_SHARE 0.4

static double start_up_seconds(const struct evidence *evidence) {
    const struct time_use *use = evidence->use;
    return seconds_of(use->start_up_ns + use->teardown_ns + use->launching_ns);
}

static bool is_mostly_start_up(const struct evidence *evidence) {
    return !evidence_is_of_system(evidence) && evidence->use->is_of_whole_runs &&
           start_up_seconds(evidence) >= MIN_SECONDS_OF_START_UP &&
           evidence->use->start_up_ns >= evidence->use->teardown_ns / 2 &&
           start_up_seconds(evidence) >= START_UP_SHARE * evidence->cpu_seconds;
}

bool find_start_up(const struct evidence *evidence, struct finding *finding) {
    if (!is_mostly_start_up(evidence)) return false;
    int64_t count = (int64_t)evidence->report->profile.processes.count;
    finding->evidence =
        memory_format("starting and ending %s process%s took %.0f%% of the CPU time.", text_count(count).text,
                      count == 1 ? "" : "es", percent(start_up_seconds(evidence), evidence->cpu_seconds));
    finding->next_command = evidence_report_command(evidence, "processes", NULL);
    return true;
}

// The module is named only where the sums leave no doubt that it has such code.
bool find_unoptimised(const struct evidence *evidence, struct finding *finding) {
    const struct time_use *use = evidence->use;
    double seconds = evidence->figures[FIGURE_UNOPTIMISED].value;
    if (!evidence->has_enough_samples || seconds < UNOPTIMISED_SHARE * evidence->cpu_seconds) return false;
    bool is_in_top =
        use->top_module_id && seconds + seconds_of(use->top_module_ns) > 1.1 * seconds_of(use->sampled_ns);
    finding->evidence = memory_format(
        "%.0f%% of the CPU time is in code that keeps every variable on the stack%s%s. Rebuild with -O2 or "
        "its like.",
        percent(seconds, evidence->cpu_seconds), is_in_top ? ", as in " : "",
        is_in_top ? basename(PROFILE_ROW(&evidence->report->profile, modules, use->top_module_id)->path)
                  : "");
    finding->next_command = is_in_top ? evidence_record_command(evidence, 0, "")
                                      : evidence_report_command(evidence, "modules", NULL);
    return true;
}

// Start-up is the kernel's work too, and says more. The kernel's counts run on through pauses, so they must
// be mostly of what was collected.
bool find_kernel_heavy(const struct evidence *evidence, struct finding *finding) {
    double system = evidence->figures[FIGURE_SYSTEM].value,
           both = system + evidence->figures[FIGURE_USER].value;
    if (both < EVIDENCE_MIN_SECONDS || system < KERNEL_SHARE * both || is_mostly_start_up(evidence) ||
        (evidence->runs->paused_ns && both > 1.25 * evidence->cpu_seconds))
        return false;
    finding->evidence = memory_format(
        "%.0f%% of the CPU time was system time. It is shown %s.", percent(system, both),
        evidence_is_of_system(evidence) ? "in the kernel's functions, below the code that caused it"
                                        : "at the system calls and page faults that caused it");
    finding->next_command = evidence_report_command(evidence, "bottom-up", NULL);
    return true;
}

// A round number of runs that give twice enough samples at the usual interval, if that is within reason.
static int advised_runs(const struct evidence *evidence) {
    static const int counts[] = {2, 5, 10, 20, 50, 100, 200, 500, 1000};
    const struct profile *profile = &evidence->report->profile;
    double needed_seconds = 2 * ENOUGH_SAMPLES * seconds_of(profile->runs.items[0].tick_ns);
    size_t index = 0;
    while (index + 1 < COUNT_OF(counts) &&
           counts[index] * evidence->cpu_seconds < needed_seconds * (double)profile->runs.count)
        index++;
    return counts[index];
}

// A program that waits, or only starts others, would have few samples however long it ran.
bool find_too_short(const struct evidence *evidence, struct finding *finding) {
    const struct run_row *run = &evidence->report->profile.runs.items[0];
    double needed_seconds = ENOUGH_SAMPLES * seconds_of(run->interval_ns);
    if (evidence->cpu_seconds >= needed_seconds || evidence->has_enough_samples ||
        is_mostly_waiting(evidence) || is_mostly_start_up(evidence) || !evidence_knows_cpu_time(evidence))
        return false;
    finding->evidence = memory_format(
        "it used %s of CPU time, and %d samples take %s. Repeat it, give it more work, or lower --interval.",
        text_duration(evidence->runs->cpu_ns).text, ENOUGH_SAMPLES,
        text_seconds(fmin(needed_seconds, INT32_MAX)).text);
    char *options = memory_format("--repeat %d ", advised_runs(evidence));
    finding->next_command = evidence_record_command(evidence, 0, options);
    free(options);
    return true;
}

bool find_too_little_work(const struct evidence *evidence, struct finding *finding) {
    const struct run_row *run = &evidence->report->profile.runs.items[0];
    double needed_seconds = ENOUGH_SAMPLES * seconds_of(run->interval_ns);
    if (evidence->cpu_seconds >= needed_seconds || evidence->has_enough_samples) return false;
    finding->evidence = memory_format(
        "the %s used %s of CPU time, and %d samples take %s. Record for longer, under load, or with a lower "
        "--interval.",
        run_scope_cgroup(run->source) ? "cgroup" : "machine", text_duration(evidence->runs->cpu_ns).text,
        ENOUGH_SAMPLES, text_seconds(fmin(needed_seconds, INT32_MAX)).text);
    finding->next_command = evidence_record_command(evidence, 0, "--interval 0.25 ");
    return true;
}
