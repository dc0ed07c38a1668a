#include "output/views/core_findings.h"

#define THROTTLED_SHARE 0.1
#define OVERSUBSCRIBED_THREADS_PER_CORE 1.75
#define SERIAL_MAX_CORES 1.25
#define SERIAL_MAX_SHARE_OF_BUSIEST 0.8
#define WAITING_MAX_CORES 0.5
#define RIVAL_PYTHON_SHARE 0.2

static char *threading_command(const struct evidence *evidence, const char *view) {
    return evidence_has_waits(evidence) ? evidence_report_command(evidence, view, NULL)
                                        : evidence_record_command(evidence, ANALYSIS_THREADING, "");
}

// The count is the whole cgroup's, so it matters only to a program that itself wanted the CPU.
static bool is_throttled(const struct evidence *evidence) {
    struct measure available = evidence->figures[FIGURE_CORES_AVAILABLE];
    return evidence->is_long_enough &&
           evidence->figures[FIGURE_THROTTLED].value >=
               THROTTLED_SHARE * seconds_of(evidence->runs->elapsed_ns) &&
           evidence->cores_wanted >= THROTTLED_SHARE * (available.is_known ? fmin(available.value, 1) : 1);
}

// Whether a low use of cores is the program's own doing. On a busy machine it may rather be delay in the run
// queue that nobody saw.
static bool is_unhindered(const struct evidence *evidence) {
    const struct time_use *use = evidence->use;
    bool delay_was_seen = evidence->figures[FIGURE_RUN_QUEUE].is_known && use->is_of_whole_runs &&
                          use->brief_threads_ns <= evidence->runs->cpu_ns / 4;
    return !is_throttled(evidence) && (delay_was_seen || evidence->figures[FIGURE_IDLE_CORES].value >= 0.5 ||
                                       evidence->cores_wanted < 0.05);
}

bool is_mostly_waiting(const struct evidence *evidence) {
    return evidence->is_long_enough && evidence->cores_wanted < WAITING_MAX_CORES &&
           evidence_knows_cpu_time(evidence) && is_unhindered(evidence);
}

bool find_throttled(const struct evidence *evidence, struct finding *finding) {
    if (!is_throttled(evidence)) return false;
    struct measure quota = evidence->figures[FIGURE_QUOTA_CORES];
    struct short_text limit = {"CPU quota"};
    if (quota.is_known)
        snprintf(limit.text, sizeof limit.text, "quota of %.3g core%s", quota.value,
                 quota.value == 1 ? "" : "s");
    finding->evidence =
        memory_format("the cgroup's %s held its processes back for %s, summed over CPUs, in a run of %s. "
                      "Raise the quota, or use less CPU.",
                      limit.text, text_seconds(evidence->figures[FIGURE_THROTTLED].value).text,
                      text_duration(evidence->runs->elapsed_ns).text);
    finding->next_command = evidence_report_command(evidence, "hotspots", NULL);
    return true;
}

// Only the program's own threads count, so that other work on the machine raises no alarm. The ranks of a job
// share their hosts.
bool find_oversubscribed(const struct evidence *evidence, struct finding *finding) {
    struct measure available = evidence->figures[FIGURE_CORES_AVAILABLE];
    double delay_seconds = evidence->figures[FIGURE_RUN_QUEUE].value, wanted = evidence->cores_wanted;
    // Waiters for a GIL wake every 5 ms, and on a busy machine they then queue, though they have no work.
    if (evidence->is_long_enough)
        wanted -=
            fmin(seconds_of(evidence->gils.contention_ns), delay_seconds) / evidence->runs->collected_seconds;
    if (report_has_ranks(evidence->report))
        wanted *= (double)evidence->report->profile.runs.count / (double)evidence->runs->host_count;
    if (!evidence->is_long_enough || !available.is_known || delay_seconds < evidence->cpu_seconds / 2 ||
        wanted < OVERSUBSCRIBED_THREADS_PER_CORE * fmax(ceil(available.value), 1))
        return false;
    finding->evidence = memory_format("on average %.1f threads wanted to run on %.3g core%s, and they queued "
                                      "for %s. Use fewer threads or processes.",
                                      wanted, available.value, available.value == 1 ? "" : "s",
                                      text_seconds(delay_seconds).text);
    finding->next_command = evidence_report_command(evidence, "threads", NULL);
    return true;
}

static bool is_bound_by_gil(const struct evidence *evidence) {
    return evidence->is_long_enough &&
           seconds_of(evidence->gils.held_ns) >= GIL_HELD_SHARE * evidence->runs->collected_seconds;
}

bool find_gil(const struct evidence *evidence, struct finding *finding) {
    if (!is_bound_by_gil(evidence)) return false;
    struct measure available = evidence->figures[FIGURE_CORES_AVAILABLE];
    bool has_one_core = available.is_known && available.value <= 1;
    finding->evidence =
        memory_format("threads waited %s for it in a run of %s, since only one at a time runs Python code. "
                      "%s processes, a free-threaded Python, or native code that releases it.",
                      text_duration(evidence->gils.contention_ns).text,
                      text_seconds(evidence->runs->collected_seconds).text,
                      has_one_core ? "Give it more than one core, and use" : "Use");
    finding->next_command = evidence_report_command(evidence, "locks", NULL);
    return true;
}

bool find_mostly_waiting(const struct evidence *evidence, struct finding *finding) {
    if (!is_mostly_waiting(evidence) || is_bound_by_gil(evidence)) return false;
    finding->evidence = memory_format(
        "it used %s of CPU time in %s, and a CPU profile does not show the rest.",
        text_duration(evidence->runs->cpu_ns).text, text_seconds(evidence->runs->collected_seconds).text);
    finding->next_command = threading_command(evidence, "waits");
    return true;
}

bool find_serial(const struct evidence *evidence, struct finding *finding) {
    const struct time_use *use = evidence->use;
    double available = evidence->figures[FIGURE_CORES_AVAILABLE].value;
    if (!evidence->has_enough_samples || available < 2 || evidence->cores_wanted < WAITING_MAX_CORES ||
        evidence->cores_wanted > SERIAL_MAX_CORES || !evidence_knows_cpu_time(evidence) ||
        !is_unhindered(evidence) || is_bound_by_gil(evidence) ||
        (double)use->busiest_ns > SERIAL_MAX_SHARE_OF_BUSIEST * (double)use->sampled_ns)
        return false;
    bool may_be_gil = !evidence_has_waits(evidence) &&
                      (double)use->rival_python_ns >= RIVAL_PYTHON_SHARE * (double)use->sampled_ns;
    finding->evidence =
        memory_format("%s threads or processes did the work, but used only %.2f of %.3g cores.%s",
                      text_count(use->working_threads).text, evidence->runs->cores_used.value, available,
                      may_be_gil ? " Python's threads may have taken turns at the GIL." : "");
    finding->next_command = threading_command(evidence, "concurrency");
    return true;
}
