#include "output/views/findings.h"

#include "base/clock.h"
#include "base/command_line.h"
#include "base/text.h"
#include "domain/gil.h"
#include "domain/run_scope.h"
#include "output/request.h"
#include "query/in_step.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

// In a shorter run, ticks and the runner's polls are too coarse for any ratio.
#define MIN_SECONDS 0.3
#define MIN_SECONDS_OF_START_UP 0.1 // That is read from clocks.

#define THROTTLED_SHARE 0.1
#define OVERSUBSCRIBED_THREADS_PER_CORE 1.75
#define SERIAL_MAX_CORES 1.25
#define SERIAL_MAX_SHARE_OF_BUSIEST 0.8
#define WAITING_MAX_CORES 0.5
#define GIL_WAITERS 0.5
#define GIL_HELD_SHARE 0.25
#define RIVAL_PYTHON_SHARE 0.2
#define KERNEL_SHARE 0.5
#define ALLOCATOR_SHARE 0.3
#define START_UP_SHARE 0.4
#define UNOPTIMISED_SHARE 0.4
#define NEVER_FREED_BYTES (16 << 20)
#define NEVER_FREED_SHARE_OF_PEAK 0.1
#define TEMPORARY_SHARE 0.5
#define TEMPORARY_ALLOCATOR_SHARE 0.1
#define LARGE_MEMORY_BYTES (100 << 20)

#define FINDING_ALLOCATOR_HEAVY "allocator_heavy"

enum { MAX_PATHS_IN_COMMAND = 4, MAX_COMMAND_COLUMNS = 120 };

struct evidence {
    const struct report *report;
    const struct run_totals *runs;
    const struct time_use *use;
    const struct heap_story *heap;
    const struct measure *figures;
    double cpu_seconds;
    double cores_wanted;    // The mean number of threads that ran, or were seen ready to.
    struct lock_total gils; // The sum of those that held their processes back.
    bool is_long_enough, has_enough_samples;
};

// Fills in the finding's texts if it applies.
typedef bool rule(const struct evidence *evidence, struct finding *finding);

static double seconds_of(int64_t ns) { return (double)ns / NS_PER_SECOND; }
static struct short_text text_seconds(double seconds) {
    return text_duration((int64_t)(seconds * NS_PER_SECOND));
}
static double percent(double part, double whole) { return fmin(100, 100 * part / whole); }

static char *report_again(const struct evidence *evidence, const char *view, const char *function) {
    const struct report_options *options = &evidence->report->options;
    const char *words[MAX_PATHS_IN_COMMAND + 5] = {"tickprof", "report", view, function};
    size_t count = function ? 4 : 3;
    bool has_room = options->path_count <= MAX_PATHS_IN_COMMAND;
    for (size_t index = 0; has_room && index < options->path_count; index++)
        words[count++] = options->paths[index];
    if (!has_room) words[count] = "FILE...";
    return command_line_join((char *const *)words);
}

static bool has_waits(const struct evidence *evidence) {
    return evidence->report->profile.runs.items[0].analyses & ANALYSIS_THREADING;
}

static bool is_of_system(const struct evidence *evidence) {
    return run_is_system(evidence->report->profile.runs.items[0].source);
}

// The words up to the options.
static char *record_words(const struct evidence *evidence, analysis_set added) {
    analysis_set kept =
        evidence->report->profile.runs.items[0].analyses & (ANALYSIS_THREADING | ANALYSES_OF_HEAP);
    char *analyses = analysis_format(kept | added);
    const char *cgroup = run_scope_cgroup(evidence->report->profile.runs.items[0].source);
    const char *words[] = {"tickprof", "record", NULL, NULL, NULL};
    if (kept | added) words[2] = "--collect", words[3] = analyses;
    if (is_of_system(evidence)) words[2] = cgroup ? "--cgroup" : "--system", words[3] = cgroup;
    char *line = command_line_join((char *const *)words);
    free(analyses);
    return line;
}

// A command that is cut off or escaped would no longer be the one to run.
static char *record_again(const struct evidence *evidence, analysis_set added, const char *options) {
    const char *command = evidence->report->profile.runs.items[0].command;
    char *shown = text_fit(command, MAX_COMMAND_COLUMNS), *start = record_words(evidence, added);
    char *line =
        !*command && is_of_system(evidence)
            ? memory_format("%s %s--duration %.0f", start, options,
                            ceil(seconds_of(evidence->runs->elapsed_ns)))
            : memory_format("%s %s-- %s", start, options, strcmp(shown, command) == 0 ? command : "COMMAND");
    free(start);
    free(shown);
    return line;
}

static char *threading_command(const struct evidence *evidence, const char *view) {
    return has_waits(evidence) ? report_again(evidence, view, NULL)
                               : record_again(evidence, ANALYSIS_THREADING, "");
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

// Where the clocks missed a process, what the kernel counted may still show that the tree was busy.
static bool knows_its_cpu_time(const struct evidence *evidence) {
    double counted_seconds = evidence->figures[FIGURE_USER].value + evidence->figures[FIGURE_SYSTEM].value;
    return !evidence->runs->cpu_is_lower_bound || (evidence->figures[FIGURE_USER].is_known &&
                                                   counted_seconds <= 1.25 * evidence->cpu_seconds + 0.05);
}

static bool is_mostly_waiting(const struct evidence *evidence) {
    return evidence->is_long_enough && evidence->cores_wanted < WAITING_MAX_CORES &&
           knows_its_cpu_time(evidence) && is_unhindered(evidence);
}

static bool find_throttled(const struct evidence *evidence, struct finding *finding) {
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
    finding->next_command = report_again(evidence, "hotspots", NULL);
    return true;
}

// Only the program's own threads count, so that other work on the machine raises no alarm. The ranks of a job
// share their hosts.
static bool find_oversubscribed(const struct evidence *evidence, struct finding *finding) {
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
    finding->next_command = report_again(evidence, "threads", NULL);
    return true;
}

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

static bool is_bound_by_gil(const struct evidence *evidence) {
    return evidence->is_long_enough &&
           seconds_of(evidence->gils.held_ns) >= GIL_HELD_SHARE * evidence->runs->collected_seconds;
}

static bool find_gil(const struct evidence *evidence, struct finding *finding) {
    if (!is_bound_by_gil(evidence)) return false;
    struct measure available = evidence->figures[FIGURE_CORES_AVAILABLE];
    bool has_one_core = available.is_known && available.value <= 1;
    finding->evidence =
        memory_format("threads waited %s for it in a run of %s, since only one at a time runs Python code. "
                      "%s processes, a free-threaded Python, or native code that releases it.",
                      text_duration(evidence->gils.contention_ns).text,
                      text_seconds(evidence->runs->collected_seconds).text,
                      has_one_core ? "Give it more than one core, and use" : "Use");
    finding->next_command = report_again(evidence, "locks", NULL);
    return true;
}

static bool find_mostly_waiting(const struct evidence *evidence, struct finding *finding) {
    if (!is_mostly_waiting(evidence) || is_bound_by_gil(evidence)) return false;
    finding->evidence = memory_format(
        "it used %s of CPU time in %s, and a CPU profile does not show the rest.",
        text_duration(evidence->runs->cpu_ns).text, text_seconds(evidence->runs->collected_seconds).text);
    finding->next_command = threading_command(evidence, "waits");
    return true;
}

static bool find_serial(const struct evidence *evidence, struct finding *finding) {
    const struct time_use *use = evidence->use;
    double available = evidence->figures[FIGURE_CORES_AVAILABLE].value;
    if (!evidence->has_enough_samples || available < 2 || evidence->cores_wanted < WAITING_MAX_CORES ||
        evidence->cores_wanted > SERIAL_MAX_CORES || !knows_its_cpu_time(evidence) ||
        !is_unhindered(evidence) || is_bound_by_gil(evidence) ||
        (double)use->busiest_ns > SERIAL_MAX_SHARE_OF_BUSIEST * (double)use->sampled_ns)
        return false;
    bool may_be_gil =
        !has_waits(evidence) && (double)use->rival_python_ns >= RIVAL_PYTHON_SHARE * (double)use->sampled_ns;
    finding->evidence =
        memory_format("%s threads or processes did the work, but used only %.2f of %.3g cores.%s",
                      text_count(use->working_threads).text, evidence->runs->cores_used.value, available,
                      may_be_gil ? " Python's threads may have taken turns at the GIL." : "");
    finding->next_command = threading_command(evidence, "concurrency");
    return true;
}

static double start_up_seconds(const struct evidence *evidence) {
    const struct time_use *use = evidence->use;
    return seconds_of(use->start_up_ns + use->teardown_ns + use->launching_ns);
}

static bool is_mostly_start_up(const struct evidence *evidence) {
    return !is_of_system(evidence) && evidence->use->is_of_whole_runs &&
           start_up_seconds(evidence) >= MIN_SECONDS_OF_START_UP &&
           evidence->use->start_up_ns >= evidence->use->teardown_ns / 2 &&
           start_up_seconds(evidence) >= START_UP_SHARE * evidence->cpu_seconds;
}

static bool find_start_up(const struct evidence *evidence, struct finding *finding) {
    if (!is_mostly_start_up(evidence)) return false;
    int64_t count = (int64_t)evidence->report->profile.processes.count;
    finding->evidence =
        memory_format("starting and ending %s process%s took %.0f%% of the CPU time.", text_count(count).text,
                      count == 1 ? "" : "es", percent(start_up_seconds(evidence), evidence->cpu_seconds));
    finding->next_command = report_again(evidence, "processes", NULL);
    return true;
}

// The module is named only where the sums leave no doubt that it has such code.
static bool find_unoptimised(const struct evidence *evidence, struct finding *finding) {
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
    finding->next_command =
        is_in_top ? record_again(evidence, 0, "") : report_again(evidence, "modules", NULL);
    return true;
}

static void lead_to_memory(const struct evidence *evidence, struct finding *finding) {
    finding->next_command = report_again(evidence, "memory", NULL);
    finding->leads_to_memory = true;
}

static bool find_growing_heap(const struct evidence *evidence, struct finding *finding) {
    if (!(finding->evidence = heap_story_growth(evidence->heap))) return false;
    lead_to_memory(evidence, finding);
    return true;
}

// Of one process: the steps of a build each leave their little to the kernel.
static int64_t most_never_freed(const struct report *report, const struct heap_sites *sites) {
    int64_t *sums = memory_zeroed(report->profile.processes.count + 1, sizeof *sums), most = 0;
    VECTOR_EACH (bucket, &report->heap.buckets)
        if (!bucket->is_left_out && !sites->is_runtimes[bucket - report->heap.buckets.items])
            sums[report_process_of(report, bucket->thread_id)->id] += bucket->amounts[HEAP_LEAKED].value;
    PROFILE_EACH (process, &report->profile, processes)
        if (heap_fate_of(report, process) == FATE_EXITED) most = MAX(most, sums[process->id]);
    free(sums);
    return most;
}

static bool find_never_freed(const struct evidence *evidence, struct finding *finding) {
    const struct heap_story *heap = evidence->heap;
    const struct heap_site *top = heap_sites_find_largest(evidence->report, &heap->sites, TOPIC_NEVER_FREED);
    if (!top) return false;
    int64_t most = most_never_freed(evidence->report, &heap->sites), highest = 0;
    VECTOR_EACH (peak, &evidence->report->heap.peaks) highest = MAX(highest, peak->bytes);
    if (most < NEVER_FREED_BYTES || (double)most < NEVER_FREED_SHARE_OF_PEAK * (double)highest) return false;
    char *site = heap_story_site(heap, top);
    finding->evidence =
        memory_format("%s was still allocated at exit, %s of it from %s.",
                      unit_text(METRIC_BYTES, heap->sites.totals[TOPIC_NEVER_FREED].bytes.value).text,
                      text_percent(top->sums[TOPIC_NEVER_FREED].bytes.value,
                                   heap->sites.totals[TOPIC_NEVER_FREED].bytes.value)
                          .text,
                      site);
    lead_to_memory(evidence, finding);
    free(site);
    return true;
}

// Its site that has most, where blocks that are freed at once cost real time; or NULL.
static const struct heap_site *find_costly_temporaries(const struct evidence *evidence) {
    const struct heap_sites *sites = &evidence->heap->sites;
    if (!evidence->has_enough_samples ||
        seconds_of(evidence->use->allocating_ns) < TEMPORARY_ALLOCATOR_SHARE * evidence->cpu_seconds ||
        (double)sites->totals[TOPIC_TEMPORARY].blocks.value <
            TEMPORARY_SHARE * (double)sites->totals[TOPIC_ALLOCATED].blocks.value)
        return NULL;
    return heap_sites_find_largest(evidence->report, sites, TOPIC_TEMPORARY);
}

static bool find_temporary(const struct evidence *evidence, struct finding *finding) {
    const struct heap_sum *totals = evidence->heap->sites.totals;
    const struct heap_site *top = find_costly_temporaries(evidence);
    if (!top) return false;
    char *site = heap_story_site(evidence->heap, top);
    finding->evidence = memory_format(
        "allocating and freeing took %.0f%% of the CPU time, and %.0f%% of the blocks were freed at once, "
        "most often by %s. Reuse a buffer there.",
        percent(seconds_of(evidence->use->allocating_ns), evidence->cpu_seconds),
        percent((double)totals[TOPIC_TEMPORARY].blocks.value, (double)totals[TOPIC_ALLOCATED].blocks.value),
        site);
    lead_to_memory(evidence, finding);
    free(site);
    return true;
}

static bool find_allocator_heavy(const struct evidence *evidence, struct finding *finding) {
    const struct time_use *use = evidence->use;
    double seconds = seconds_of(use->allocating_ns);
    if (!evidence->has_enough_samples || !use->allocator_function_id ||
        seconds < ALLOCATOR_SHARE * evidence->cpu_seconds || find_costly_temporaries(evidence))
        return false;
    finding->evidence = memory_format("allocating and freeing memory took %.0f%% of the CPU time.",
                                      percent(seconds, evidence->cpu_seconds));
    if (evidence->heap->sites.totals[TOPIC_ALLOCATED].blocks.value)
        lead_to_memory(evidence, finding);
    else
        finding->next_command = report_again(
            evidence, "callers",
            PROFILE_ROW(&evidence->report->profile, functions, use->allocator_function_id)->name);
    return true;
}

// Start-up is the kernel's work too, and says more. The kernel's counts run on through pauses, so they must
// be mostly of what was collected.
static bool find_kernel_heavy(const struct evidence *evidence, struct finding *finding) {
    double system = evidence->figures[FIGURE_SYSTEM].value,
           both = system + evidence->figures[FIGURE_USER].value;
    if (both < MIN_SECONDS || system < KERNEL_SHARE * both || is_mostly_start_up(evidence) ||
        (evidence->runs->paused_ns && both > 1.25 * evidence->cpu_seconds))
        return false;
    finding->evidence =
        memory_format("%.0f%% of the CPU time was system time. It is shown %s.", percent(system, both),
                      is_of_system(evidence) ? "in the kernel's functions, below the code that caused it"
                                             : "at the system calls and page faults that caused it");
    finding->next_command = report_again(evidence, "bottom-up", NULL);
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
static bool find_too_short(const struct evidence *evidence, struct finding *finding) {
    const struct run_row *run = &evidence->report->profile.runs.items[0];
    double needed_seconds = ENOUGH_SAMPLES * seconds_of(run->interval_ns);
    if (evidence->cpu_seconds >= needed_seconds || evidence->has_enough_samples ||
        is_mostly_waiting(evidence) || is_mostly_start_up(evidence) || !knows_its_cpu_time(evidence))
        return false;
    finding->evidence = memory_format(
        "it used %s of CPU time, and %d samples take %s. Repeat it, give it more work, or lower --interval.",
        text_duration(evidence->runs->cpu_ns).text, ENOUGH_SAMPLES,
        text_seconds(fmin(needed_seconds, INT32_MAX)).text);
    char *options = memory_format("--repeat %d ", advised_runs(evidence));
    finding->next_command = record_again(evidence, 0, options);
    free(options);
    return true;
}

static bool find_too_little_work(const struct evidence *evidence, struct finding *finding) {
    const struct run_row *run = &evidence->report->profile.runs.items[0];
    double needed_seconds = ENOUGH_SAMPLES * seconds_of(run->interval_ns);
    if (evidence->cpu_seconds >= needed_seconds || evidence->has_enough_samples) return false;
    finding->evidence = memory_format(
        "the %s used %s of CPU time, and %d samples take %s. Record for longer, under load, or with a lower "
        "--interval.",
        run_scope_cgroup(run->source) ? "cgroup" : "machine", text_duration(evidence->runs->cpu_ns).text,
        ENOUGH_SAMPLES, text_seconds(fmin(needed_seconds, INT32_MAX)).text);
    finding->next_command = record_again(evidence, 0, "--interval 0.25 ");
    return true;
}

// The kernel, too, tells its own time from the program's by ticks.
static bool rests_on_shares(rule *applies) {
    return applies == find_unoptimised || applies == find_allocator_heavy || applies == find_kernel_heavy ||
           applies == find_temporary;
}

static bool is_advice_on_sampling(rule *applies) {
    return applies == find_too_short || applies == find_mostly_waiting;
}

// What a run was made for comes first, and what withholds the CPU before how it was used.
static const struct {
    const char *name, *title;
    rule *applies;
    enum { FOR_ANY, FOR_PROGRAM, FOR_SYSTEM } scope; // A machine or a cgroup need not keep its cores busy.
} rules[] = {
    {"growing_heap", "Growing heap", find_growing_heap, FOR_PROGRAM},
    {"never_freed", "Never freed", find_never_freed, FOR_PROGRAM},
    {"temporary", "Temporary allocations", find_temporary, FOR_PROGRAM},
    {"throttled", "Throttled", find_throttled, FOR_ANY},
    {"gil", "Held back by the GIL", find_gil, FOR_PROGRAM},
    {"oversubscribed", "Oversubscribed", find_oversubscribed, FOR_ANY},
    {"mostly_waiting", "Mostly waiting", find_mostly_waiting, FOR_PROGRAM},
    {"unoptimised", "Built without optimisation", find_unoptimised, FOR_ANY},
    {"start_up", "Dominated by process start-up", find_start_up, FOR_PROGRAM},
    {"serial", "Serial", find_serial, FOR_PROGRAM},
    {FINDING_ALLOCATOR_HEAVY, "Allocator-heavy", find_allocator_heavy, FOR_ANY},
    {"kernel_heavy", "Kernel-heavy", find_kernel_heavy, FOR_ANY},
    {FINDING_TOO_SHORT, "Too short to judge", find_too_short, FOR_PROGRAM},
    {FINDING_TOO_SHORT, "Too short to judge", find_too_little_work, FOR_SYSTEM},
};

finding_list findings_of(const struct report *report, const struct run_totals *runs,
                         const struct time_use *use, const struct heap_story *heap) {
    struct evidence evidence = {report, runs,          use,
                                heap,   runs->figures, .cpu_seconds = seconds_of(runs->cpu_ns)};
    evidence.gils = sum_busy_gils(report, runs);
    evidence.is_long_enough = runs->collected_seconds >= MIN_SECONDS * (double)report->profile.runs.count;
    evidence.has_enough_samples = use->is_of_whole_runs && use->sample_count >= ENOUGH_SAMPLES;
    if (evidence.is_long_enough)
        evidence.cores_wanted =
            (evidence.cpu_seconds + runs->figures[FIGURE_RUN_QUEUE].value) / runs->collected_seconds;

    finding_list findings = {0};
    if (!metric_is_in_all_runs(&report->profile, METRIC_NAME_CPU)) return findings;
    for (size_t index = 0; index < COUNT_OF(rules) && findings.count < MAX_FINDINGS; index++) {
        if (rules[index].scope == (is_of_system(&evidence) ? FOR_PROGRAM : FOR_SYSTEM)) continue;
        if (rests_on_shares(rules[index].applies) && in_step_is_notable(report->total)) continue;
        if (is_advice_on_sampling(rules[index].applies) && findings_is_about_heap(report)) continue;
        struct finding finding = {.name = rules[index].name, .title = rules[index].title};
        if (rules[index].applies(&evidence, &finding)) VECTOR_PUSH(&findings, finding);
    }
    return findings;
}

bool findings_is_about_heap(const struct report *report) {
    return report->profile.runs.items[0].analyses == ANALYSIS_MEMORY;
}

// The hooks need glibc, and see nothing of Java's heap or of Go's.
static bool has_hookable_heap(const struct profile *profile) {
    bool has_libc = false;
    PROFILE_EACH (module, profile, modules) {
        if (strcmp(basename(module->path), "libjvm.so") == 0) return false;
        has_libc |= strcmp(basename(module->path), "libc.so.6") == 0;
    }
    PROFILE_EACH (function, profile, functions)
        if (strcmp(function->name, "runtime.goexit") == 0) return false;
    return has_libc;
}

char *findings_memory_command(const struct report *report, const struct run_totals *runs,
                              const finding_list *findings) {
    const struct run_row *run = &report->profile.runs.items[0];
    bool stands_out = runs->figures[FIGURE_PEAK_MEMORY].value >= LARGE_MEMORY_BYTES;
    VECTOR_EACH (finding, findings) stands_out |= strcmp(finding->name, FINDING_ALLOCATOR_HEAVY) == 0;
    if (!stands_out || run->analyses & ANALYSES_OF_HEAP || !run->source ||
        strcmp(run->source, "preload") != 0 || !has_hookable_heap(&report->profile))
        return NULL;
    return record_again(&(struct evidence){.report = report, .runs = runs}, ANALYSIS_MEMORY, "");
}

void findings_free(finding_list *findings) {
    VECTOR_EACH (finding, findings) {
        free(finding->evidence);
        free(finding->next_command);
    }
    VECTOR_FREE(findings);
}
