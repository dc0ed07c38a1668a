#include "doctor/checkup.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/tick_probe.h"
#include "store/read/profile_read.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Returns with what the workload printed, and the CPU time of tickprof and the workload together.
static bool record_workload(char *profile_path, int64_t *pause_ns, struct workload_calls *calls,
                            int64_t *cpu_ns, struct error *error) {
    char runner[PATH_MAX], printed[80] = {0}, *rest, option[] = "--" CHECKUP_WORKLOAD_OPTION;
    int output[2];
    if (!realpath("/proc/self/exe", runner))
        return error_set(error, "cannot find tickprof through /proc/self/exe: %m");
    if (pipe2(output, O_CLOEXEC) != 0) return error_set(error, "cannot make a pipe: %m");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    char *arguments[] = {runner, "record", "-q", "-o", profile_path, "--", runner, "doctor", option, NULL};
    pid_t child;
    errno = posix_spawn(&child, runner, &actions, NULL, arguments, environ);
    bool started = errno == 0 || error_set(error, "cannot run %s: %m", runner);
    posix_spawn_file_actions_destroy(&actions);
    close(output[1]);
    bool answered = started && read(output[0], printed, sizeof printed - 1) > 0;
    close(output[0]);
    if (!started) return false;

    int status = -1;
    struct rusage usage = {0};
    wait4(child, &status, 0, &usage);
    *pause_ns = strtoll(printed, &rest, 10);
    calls->count = strtoll(rest, &rest, 10);
    calls->disturbed = strtoll(rest, NULL, 10);
    *cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
              (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
    return (answered && status == 0) || error_set(error, "the built-in workload could not be recorded");
}

struct reading {
    struct profile profile;
    struct checkup *checkup;
};

static bool is_whole(const struct profile *profile, uint32_t stack_id) {
    const struct profile_stack *stack = PROFILE_ROW(profile, stacks, stack_id);
    while (stack->parent_id) stack = PROFILE_ROW(profile, stacks, stack->parent_id);
    size_t root_frame = PROFILE_ROW(profile, locations, stack->location_id)->first_frame;
    return PROFILE_ROW(profile, functions, profile->frames.items[root_frame].function_id)->kind !=
           FUNCTION_LABEL;
}

static void count_sample(void *context, const struct sample_row *sample) {
    struct reading *reading = context;
    const char *metric = PROFILE_ROW(&reading->profile, metrics, sample->metric_id)->metric.name;
    if (strcmp(metric, METRIC_NAME_CPU) != 0 || sample->kind == SAMPLE_CLOCK) return;
    reading->checkup->sample_count++;
    reading->checkup->whole_count += is_whole(&reading->profile, sample->stack_id);
    const char *thread = PROFILE_ROW(&reading->profile, threads, sample->thread_id)->name;
    for (size_t part = 0; part < WORKLOAD_PART_COUNT; part++)
        if (strcmp(thread, workload_parts[part].name) == 0)
            reading->checkup->part_sampled_ns[part] += sample->value;
}

static char *list_trouble(const struct profile *profile) {
    struct memory_stream lines;
    memory_stream_open(&lines);
    const char *reason = profile->programs.count ? profile->programs.items[0].not_sampled : NULL;
    if (reason) fprintf(lines.file, "The workload was not sampled: it %s.\n", reason);
    PROFILE_EACH (note, profile, notes) fprintf(lines.file, "%s\n", note->message);
    return memory_stream_close(&lines);
}

static bool read_profile(const char *path, struct checkup *checkup, struct error *error) {
    struct reading reading = {.checkup = checkup};
    const struct profile *profile = &reading.profile;
    bool read = profile_read(&reading.profile, path, (struct profile_visitor){count_sample, &reading}, error);
    if (read) {
        checkup->tick_ns = profile->runs.items[0].tick_ns;
        checkup->interval_ns = profile->runs.items[0].interval_ns;
        checkup->program_cpu_ns = profile_total(profile, METRIC_NAME_CPU);
        checkup->trouble = list_trouble(profile);
    }
    profile_free(&reading.profile);
    return read;
}

bool checkup_run(struct checkup *checkup, struct error *error) {
    *checkup = (struct checkup){0};
    const char *temporary = getenv("TMPDIR");
    char *folder = memory_format("%s/tickprof-doctor-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
    bool done = mkdtemp(folder) ||
                error_set(error, "cannot make %s: %m. Set TMPDIR to a folder that you can write", folder);
    char *path = memory_format("%s/doctor.db", folder);
    int64_t pause_ns = 0, cpu_ns = 0;
    done = done && record_workload(path, &pause_ns, &checkup->calls, &cpu_ns, error) &&
           read_profile(path, checkup, error);
    unlink(path);
    rmdir(folder);
    free(path);
    free(folder);
    if (!done) return false;
    checkup->needs_shield = tick_probe_interrupts_calls(checkup->tick_ns);
    int64_t native_pause_ns = workload_measure_pause_ns(checkup->interval_ns);
    checkup->added_pause_ns = MAX(pause_ns - native_pause_ns, 0);
    checkup->runner_cpu_ns = MAX(cpu_ns - checkup->program_cpu_ns, 0);
    return true;
}
