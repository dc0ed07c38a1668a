#include "cli/record_options.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/messages.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define MAX_INTERVAL_MS 10000
#define MAX_SECONDS 1e9
#define MAX_REPEAT 100000
#define MAX_DATA_LIMIT_MB 1e9
#define MAX_MEMORY_INTERVAL (1 << 30)

static const struct choice samplers[] = {{"auto", .code = SAMPLER_AUTOMATIC},
                                         {"preload", .code = SAMPLER_PRELOAD},
                                         {"ptrace", .code = SAMPLER_PTRACE},
                                         {0}};

static void list_analyses(choice_list *list) {
    for (size_t index = 0; analysis_name(index); index++) VECTOR_PUSH(list, {.name = analysis_name(index)});
}

static struct session_options *session_of(void *settings) {
    return &((struct record_settings *)settings)->session;
}

// A positive number, perhaps followed by its unit.
static bool parse_amount(const char *text, const char *unit, double most, double *amount) {
    char *end;
    *amount = strtod(text, &end);
    end += strspn(end, " ");
    return end != text && (!*end || strcasecmp(end, unit) == 0) && *amount > 0 && *amount <= most;
}

static bool parse_seconds(const char *option, const char *text, int64_t *ns) {
    double seconds;
    if (!parse_amount(text, "s", MAX_SECONDS, &seconds))
        return cli_refuse("%s takes a number of seconds above 0, not '%s'", option, text);
    *ns = (int64_t)ceil(seconds * NS_PER_SECOND);
    return true;
}

// A number of bytes, perhaps followed by K, M or G, which are powers of 1024 however they are spelt.
static bool parse_size(const char *text, double *bytes) {
    static const char prefixes[] = "kmg";
    char *end;
    *bytes = strtod(text, &end);
    if (end == text) return false;
    end += strspn(end, " ");
    const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;
    if (prefix) {
        *bytes = ldexp(*bytes, 10 * (int)(prefix - prefixes + 1));
        end += strncasecmp(end + 1, "i", 1) == 0 ? 2 : 1;
    }
    end += strncasecmp(end, "b", 1) == 0;
    return !end[strspn(end, " ")] && *bytes >= 0;
}

// A later --collect replaces an earlier one, so that a wrapper's choice can be overridden.
static bool take_analyses(void *settings, const char *names) {
    if (analysis_parse(names, &session_of(settings)->analyses)) return true;
    char *unknown = analysis_find_unknown(names);
    if (!*unknown && strchr(names, ','))
        cli_message("--collect has an empty name in '%s'; write it as in threading,snapshot", names);
    else
        choices_refuse(&(struct choices){.list = list_analyses}, "--collect", unknown);
    free(unknown);
    return false;
}

static void list_events(choice_list *list) {
    for (size_t index = 0; counter_generic_name(index); index++)
        VECTOR_PUSH(list, {.name = counter_generic_name(index)});
}

static bool take_events(void *settings, const char *names) {
    struct error error;
    return counter_list_parse(&session_of(settings)->counters, names, &error) || cli_refuse("%s", error.text);
}

static bool take_output(void *settings, const char *path) {
    session_of(settings)->output = path;
    return *path || cli_refuse("-o needs a file name");
}

static bool take_interval(void *settings, const char *text) {
    return parse_amount(text, "ms", MAX_INTERVAL_MS, &((struct record_settings *)settings)->interval_ms) ||
           cli_refuse("--interval takes milliseconds, above 0 and up to %d, not '%s'", MAX_INTERVAL_MS, text);
}

static bool take_memory_interval(void *settings, const char *text) {
    struct session_options *session = session_of(settings);
    session->has_memory_interval = strcasecmp(text, "auto") != 0;
    if (!session->has_memory_interval) return true;
    double bytes;
    if (!parse_size(text, &bytes) || bytes > MAX_MEMORY_INTERVAL)
        return cli_refuse("--memory-interval takes a size from 0 to 1G, such as 64K, or auto; not '%s'",
                          text);
    session->memory_interval = (uint64_t)ceil(bytes);
    return true;
}

static bool take_excluded(void *settings, const char *pattern) {
    if (!*pattern) return cli_refuse("--exclude needs a pattern, such as 'sandbox-*'");
    VECTOR_PUSH(&((struct record_settings *)settings)->excluded, memory_copy_string(pattern));
    return true;
}

static bool take_data_limit(void *settings, const char *text) {
    double megabytes;
    if (!parse_amount(text, "MB", MAX_DATA_LIMIT_MB, &megabytes))
        return cli_refuse("--data-limit takes a number of megabytes above 0, not '%s'", text);
    session_of(settings)->data_limit_bytes = (uint64_t)ceil(megabytes * (1 << 20));
    return true;
}

static bool take_resume_after(void *settings, const char *text) {
    session_of(settings)->starts_paused = true;
    return parse_seconds("--resume-after", text, &session_of(settings)->resume_after_ns);
}

static bool take_duration(void *settings, const char *text) {
    return parse_seconds("--duration", text, &session_of(settings)->duration_ns);
}

static bool parse_positive(const char *text, int most, int *value) {
    char *end;
    long number = strtol(text, &end, 10);
    if (end[strspn(end, " \n")] || number <= 0 || number > most) return false;
    *value = (int)number;
    return true;
}

static bool take_pid(void *settings, const char *text) {
    return parse_positive(text, INT32_MAX, &session_of(settings)->target_pid) ||
           cli_refuse("--target-pid takes one process id, not '%s'", text);
}

static bool take_repeat(void *settings, const char *text) {
    return parse_positive(text, MAX_REPEAT, &session_of(settings)->run_count) ||
           cli_refuse("--repeat takes a number of runs from 1 to %d, not '%s'", MAX_REPEAT, text);
}

static bool take_sampler(void *settings, const char *name) {
    const struct choices choices = {.table = samplers};
    struct choice sampler;
    if (!choices_find(&choices, name, &sampler)) return choices_refuse(&choices, "--sampler", name);
    session_of(settings)->sampler = (enum sampler_choice)sampler.code;
    return true;
}

static bool take_cgroup(void *settings, const char *path) {
    struct session_options *session = session_of(settings);
    if (session->cgroup && strcmp(session->cgroup, path) != 0)
        return cli_refuse("--cgroup takes one cgroup; for several, name the one that holds them");
    session->is_system = true;
    session->cgroup = path;
    return true;
}

const struct cli_option record_options[] = {
    {"collect", .value_name = "ANALYSIS", .values = {VALUE_LIST, {.list = list_analyses}},
     .take = take_analyses,
     .help = "hotspots (the default), threading (which adds locks and waits),\n"
             "memory (allocations and leaks), memory-access (which data the time goes to),\n"
             "snapshot (which says where to look first) or, with a PMU,\n"
             "advanced-hotspots or uarch-exploration; or several, with commas"},
    {"event", 'e', "NAME", .values = {VALUE_LIST, {.list = list_events}}, .take = take_events,
     .help = "also sample the kernel's events, each as a metric; several with commas:\n"
             "page-faults, minor-faults, major-faults, alignment-faults, emulation-faults,\n"
             "context-switches, cpu-migrations, cgroup-switches, cpu-clock, task-clock;\n"
             "with a PMU, cycles, instructions, cache-references, cache-misses, branches,\n"
             "branch-misses, bus-cycles, ref-cycles, stalled-cycles-frontend,\n"
             "stalled-cycles-backend, perf's cache events, and raw codes such as r01c2"},
    {"output", 'o', "FILE", .values.kind = VALUE_FILE, .take = take_output,
     .help = "the profile; by default tickprof-000.db, then -001 and so on.\n"
             "%r stands for the MPI rank, %h for the host and %p for tickprof's pid"},
    {"force", SETS_TRUE(struct record_settings, session.replace), .help = "replace FILE if it exists"},
    {"quiet", 'q', SETS_TRUE(struct record_settings, quiet), .help = "print no summary and no progress"},
    {"interval", .value_name = "MS", .take = take_interval,
     .help = "CPU time between samples: whole kernel ticks, or down to 0.1 (default 4)"},
    {"memory-interval", .value_name = "SIZE", .take = take_memory_interval,
     .help = "with --collect memory, the mean bytes between allocations that are kept,\n"
             "such as 64K; 0 keeps all, and the default, auto, varies it"},
    {"repeat", .value_name = "N", .take = take_repeat,
     .help = "run a short command N times, one after the other, into one profile"},
    {"no-follow-child", SETS_FALSE(struct record_settings, session.follow_children),
     .help = "sample the main process alone"},
    {"exclude", .value_name = "GLOB", .take = take_excluded,
     .help = "do not sample programs of that name or path, but follow their children"},
    {"wait-all", SETS_TRUE(struct record_settings, session.wait_for_all),
     .help = "wait for every descendant too, such as a daemon"},
    {"no-runtimes", SETS_FALSE(struct record_settings, session.supports_runtimes),
     .help = "show Java, Python and Node.js as the native code that they run"},
    {"search-dir", ADDS_FOLDER(struct record_settings, search_folders),
     .help = "look in and below DIR for unstripped binaries and debug files"},
    {"data-limit", .value_name = "MB", .take = take_data_limit,
     .help = "end collection when the profile reaches that size"},
    {"start-paused", SETS_TRUE(struct record_settings, session.starts_paused),
     .help = "collect nothing until the program or `tickprof control` resumes"},
    {"resume-after", .value_name = "S", .take = take_resume_after,
     .help = "start paused, and resume after S seconds"},
    {"duration", .value_name = "S", .take = take_duration,
     .help = "end collection S seconds after the start; the program runs on"},
    {"no-itt", SETS_FALSE(struct record_settings, session.supports_itt),
     .help = "ignore the program's calls to Intel's ITT API"},
    {"target-pid", .value_name = "PID", .values.kind = VALUE_PID, .take = take_pid,
     .help = "attach to a running process, until --duration, its end or Ctrl-C"},
    {"system", SETS_TRUE(struct record_settings, session.is_system),
     .help = "profile all processes and the kernel through perf, while COMMAND runs,\n"
             "or until --duration or Ctrl-C; it takes root or CAP_PERFMON"},
    {"cgroup", .value_name = "PATH", .values.kind = VALUE_FILE, .take = take_cgroup,
     .help = "the same for one cgroup and those below it, such as a container's"},
    {"sampler", .value_name = "NAME", .values.choices.table = samplers, .take = take_sampler,
     .help = "auto, preload or ptrace; auto places a sampler with ptrace where the preload cannot go"},
    {0},
};

// The first of the analyses that have nothing to show without hooks in the program; or NULL.
static const char *analysis_with_hooks(analysis_set analyses) {
    return analyses & ANALYSIS_THREADING ? "threading" : analyses & ANALYSIS_MEMORY ? "memory" : NULL;
}

static bool check_system(const struct session_options *session) {
    const char *option = session->cgroup ? "--cgroup" : "--system";
    const char *hooked =
        session->analyses & ANALYSIS_ACCESS ? "memory-access" : analysis_with_hooks(session->analyses);
    if (hooked)
        return cli_refuse("%s puts nothing into a process, and --collect %s needs its hooks there", option,
                          hooked);
    if (session->sampler != SAMPLER_AUTOMATIC)
        return cli_refuse("%s puts no sampler into a process, so it cannot go with --sampler", option);
    const char *narrowing = session->target_pid        ? "--target-pid"
                            : *session->excluded       ? "--exclude"
                            : session->follow_children ? NULL
                                                       : "--no-follow-child";
    if (narrowing)
        return cli_refuse("%s samples every process, so it cannot go with %s; a report's --filter selects "
                          "processes afterwards",
                          option, narrowing);
    return session->command || !session->wait_for_all || cli_refuse("--wait-all needs a command");
}

bool record_options_check(const struct session_options *session) {
    if (session->is_system && !check_system(session)) return false;
    if (!session->command && !session->target_pid && !session->is_system)
        return cli_refuse("record needs a command to run, as in `tickprof record -- ./app`");
    if (session->command && session->target_pid)
        return cli_refuse("record takes a command or --target-pid, not both");
    if (session->target_pid && (session->wait_for_all || session->sampler == SAMPLER_PRELOAD))
        return cli_refuse("%s needs a command, not --target-pid",
                          session->wait_for_all ? "--wait-all" : "--sampler preload");
    const char *hooked = analysis_with_hooks(session->analyses);
    if (hooked && (session->target_pid || session->sampler == SAMPLER_PTRACE))
        return cli_refuse("--collect %s needs its hooks in the program, so it cannot go with %s", hooked,
                          session->target_pid ? "--target-pid" : "--sampler ptrace");
    if (session->has_memory_interval && !(session->analyses & ANALYSES_OF_HEAP))
        return cli_refuse("--memory-interval goes with --collect memory or memory-access");
    if (session->run_count > 1 && (!session->command || session->duration_ns))
        return cli_refuse("--repeat runs a command to its end each time, so it %s",
                          session->command ? "cannot go with --duration" : "needs one");
    if (session->duration_ns && session->duration_ns <= session->resume_after_ns)
        return cli_refuse("--duration counts from the start, so it must be longer than --resume-after");
    return true;
}
