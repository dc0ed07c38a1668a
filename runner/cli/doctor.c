// tickprof doctor
#include "base/clock.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/subcommand.h"
#include "doctor/checkup.h"
#include "doctor/optional.h"
#include "doctor/perf_features.h"
#include "session/session.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/utsname.h>

#define TOLERATED_ERROR 0.03
#define TOLERATED_SAMPLES 3 // Each end of a thread's work falls between two.
#define LEAST_WHOLE_SHARE 0.99

struct doctor_settings {
    bool is_workload;
};

static int run_workload(void) {
    if (!workload_run_parts()) return cli_fail("cannot start the workload's threads");
    int64_t interval_ns = session_interval_ns(0);
    struct workload_calls calls = workload_make_calls(interval_ns);
    printf("%" PRId64 " %" PRId64 " %" PRId64 "\n", workload_measure_pause_ns(interval_ns), calls.count,
           calls.disturbed);
    return output_finish(stdout, NULL);
}

static double milliseconds(int64_t ns) { return (double)ns / NS_PER_MS; }

static double percent(int64_t part, int64_t whole) { return whole ? 100 * (double)part / (double)whole : 0; }

// Returns whether it is good enough.
static bool print_accuracy(const struct checkup *checkup) {
    bool accurate = true;
    printf("\nAccuracy          By its clock    Sampled    Error\n");
    for (size_t index = 0; index < WORKLOAD_PART_COUNT; index++) {
        const struct workload_part *part = &workload_parts[index];
        int64_t error_ns = checkup->part_sampled_ns[index] - part->cpu_ns;
        printf("  %-15s %9.0f ms %7.0f ms %+7.1f%%\n", part->name, milliseconds(part->cpu_ns),
               milliseconds(checkup->part_sampled_ns[index]), percent(error_ns, part->cpu_ns));
        accurate &= (double)(llabs(error_ns) - TOLERATED_SAMPLES * checkup->interval_ns) <=
                    TOLERATED_ERROR * (double)part->cpu_ns;
    }
    printf("  %.1f%% of %" PRId64 " samples have whole stacks\n",
           percent(checkup->whole_count, checkup->sample_count), checkup->sample_count);
    return accurate && (double)checkup->whole_count >= LEAST_WHOLE_SHARE * (double)checkup->sample_count;
}

static void print_calls(const struct checkup *checkup) {
    printf("%s %" PRId64 " of %" PRId64 " were cut short.\n",
           checkup->needs_shield ? "Ticks can interrupt system calls here, so the calls are shielded:"
                                 : "Ticks do not interrupt system calls here:",
           checkup->calls.disturbed, checkup->calls.count);
}

static void print_overhead(const struct checkup *checkup) {
    printf("\nOverhead\n");
    if (!checkup->added_pause_ns)
        printf("  in the program  hidden by other load; try again when the machine is idle\n");
    else
        printf("  in the program  %.1f us a sample, or %.2f%% of a busy thread's time\n",
               (double)checkup->added_pause_ns / NS_PER_US,
               percent(checkup->added_pause_ns, checkup->interval_ns));
    printf("  in tickprof     %.0f ms of CPU time, or %.1f%% of this short run's, symbols included\n",
           milliseconds(checkup->runner_cpu_ns), percent(checkup->runner_cpu_ns, checkup->program_cpu_ns));
}

static void print_feature(const char *name, bool is_allowed, const char *words) {
    printf("  %-19s %-7s %s\n", name, is_allowed ? "allowed" : "refused", words);
}

static void print_features(void) {
    printf("\nOptional features\n");
    for (const struct feature *feature = optional_features; feature->name; feature++)
        print_feature(feature->name, optional_is_allowed(feature), feature->purpose);
    for (const struct perf_feature *feature = perf_features; feature->name; feature++) {
        struct error words;
        bool is_allowed = feature->works(&words);
        print_feature(feature->name, is_allowed, words.text);
    }
}

static int examine(void) {
    signal(SIGCHLD, SIG_DFL);
    struct checkup checkup;
    struct error error;
    if (!checkup_run(&checkup, &error)) return cli_fail("%s", error.text);
    struct utsname system = {0};
    uname(&system);
    printf("tickprof %s on %s %s\n", TICKPROF_VERSION, system.sysname, system.release);
    printf("The kernel's tick is %.3g ms, and the default interval %.3g ms.\n", milliseconds(checkup.tick_ns),
           milliseconds(checkup.interval_ns));
    print_calls(&checkup);
    bool is_accurate = print_accuracy(&checkup), is_harmless = !checkup.calls.disturbed;
    if (checkup.sample_count) print_overhead(&checkup);
    print_features();

    putchar('\n');
    if (is_accurate && is_harmless) puts("Profiles on this machine can be trusted.");
    if (!is_accurate) puts("The profile is further off than chance explains.");
    if (!is_harmless)
        puts("Profiling can harm a program on this machine, by cutting its system calls short.");
    fputs(checkup.trouble, stdout);
    free(checkup.trouble);
    int status = output_finish(stdout, NULL);
    return status ? status : !(is_accurate && is_harmless);
}

static int run(void *context, char **operands) {
    const struct doctor_settings *settings = context;
    if (settings->is_workload) return run_workload();
    return *operands ? cli_fail("unexpected argument '%s'; doctor takes none", *operands) : examine();
}

static const struct cli_option options[] = {
    {CHECKUP_WORKLOAD_OPTION, SETS_TRUE(struct doctor_settings, is_workload)},
    {0},
};

const struct subcommand doctor_subcommand = {
    .name = "doctor",
    .purpose = "check how well profiling works on this machine",
    .usage = "doctor",
    .description =
        "Profiles a built-in workload of known cost, which takes about two seconds. Reports the kernel's\n"
        "tick, whether ticks disturb system calls, the accuracy and overhead that it saw, and the optional\n"
        "features that this machine allows. Exits with 1 if the profile was wrong or a call was disturbed.",
    .examples = "tickprof doctor\n"
                "docker run --rm my-image tickprof doctor",
    .options = options,
    SETTINGS(struct doctor_settings, 0),
    .run = run,
};
