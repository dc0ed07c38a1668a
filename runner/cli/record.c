// tickprof record
#include "base/clock.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/record_options.h"
#include "cli/summary.h"
#include "session/interval.h"
#include "session/rank.h"
#include "session/session.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

// What the end of a run needs to know.
struct outcome_context {
    struct rank rank;
    bool quiet;
    int wanted_runs;
    const char *metric; // Of the summary: the first event; or NULL.
};

static void print_message(const char *message) { cli_message("%s", message); }

static int64_t choose_interval_ns(double requested_ms) {
    struct error notice;
    int64_t interval_ns = interval_choose_ns(requested_ms, &notice);
    if (*notice.text) cli_message("%s", notice.text);
    return interval_ns;
}

// perf's clock knows no ticks.
static int64_t choose_system_interval_ns(double requested_ms) {
    static const double least_ms = 0.1, default_ms = 4;
    if (requested_ms > 0 && requested_ms < least_ms)
        cli_message("the shortest interval is %g ms, so that is used rather than %g ms", least_ms,
                    requested_ms);
    return llround((requested_ms > 0 ? fmax(requested_ms, least_ms) : default_ms) * NS_PER_MS);
}

// After Ctrl-C a shell leaves its loop or script only if the command died of SIGINT, and it reports that
// death as 130 too. A session's leader has no shell above it on that terminal.
static void share_interruption(const struct session_result *result) {
    bool died_of_it = WIFSIGNALED(result->wait_status) && WTERMSIG(result->wait_status) == SIGINT;
    if (!result->interrupted || !died_of_it || getsid(0) == getpid()) return;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

// `name` is for the caller to free, and stays NULL for the next default name.
static bool choose_name(struct session_options *session, struct rank rank, char **name, struct error *error) {
    if (session->output)
        *name = rank_expand_name(rank, session->output);
    else if (rank.number >= 0 && !(*name = rank_default_name(rank, error)))
        return false;
    session->rank = rank.number;
    session->is_default_output = *name && !session->output;
    session->output = *name;
    return true;
}

// The ranks of a job share one terminal, so only the first and those that were killed print a summary.
static void print_outcome(void *context, const struct session_profile *profile,
                          const struct session_result *result) {
    const struct outcome_context *outcome = context;
    output_survive_failed_writes();
    if (profile->is_elsewhere)
        cli_message("the profile's file or folder was moved or replaced, so the profile is %s",
                    profile->path);
    if (result->run_count < outcome->wanted_runs)
        cli_message("--repeat ended after run %d of %d", result->run_count, outcome->wanted_runs);
    if (outcome->quiet) return;
    if (outcome->rank.has_peers && outcome->rank.number > 0 && !WIFSIGNALED(result->wait_status))
        cli_message("rank %" PRId64 " wrote %s", outcome->rank.number, profile->path);
    else
        cli_print_summary(profile->path, outcome->metric);
}

static int record(const struct session_options *session) {
    struct session_result result;
    struct error error;
    if (!session_run(session, &result, &error)) {
        cli_message("%s", error.text);
        if (!result.exec_errno) return EXIT_TICKPROF_FAILED;
        return result.exec_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    share_interruption(&result);
    return WIFSIGNALED(result.wait_status) ? 128 + WTERMSIG(result.wait_status)
                                           : WEXITSTATUS(result.wait_status);
}

static int run(void *context, char **command) {
    struct record_settings *settings = context;
    struct session_options session = settings->session;
    if (*command) session.command = command;
    VECTOR_PUSH(&settings->excluded, NULL);
    session.excluded = settings->excluded.items;
    if (!record_options_check(&session)) return EXIT_TICKPROF_FAILED;
    VECTOR_PUSH(&settings->search_folders, NULL);
    session.search_folders = settings->search_folders.items;
    session.interval_ns = session.is_system ? choose_system_interval_ns(settings->interval_ms)
                                            : choose_interval_ns(settings->interval_ms);

    struct outcome_context outcome = {rank_from_environment(), settings->quiet, session.run_count,
                                      session.counters.count ? session.counters.items[0].name : NULL};
    session.context = &outcome;
    session.on_profile = print_outcome;
    session.on_trouble = print_message;
    session.on_notice = settings->quiet ? NULL : print_message;
    session.on_progress = settings->quiet ? NULL : progress_show;

    char *name = NULL;
    struct error error;
    int status =
        choose_name(&session, outcome.rank, &name, &error) ? record(&session) : cli_fail("%s", error.text);
    free(name);
    return status;
}

static void release(void *context) {
    struct record_settings *settings = context;
    string_list_free(&settings->excluded);
    string_list_free(&settings->search_folders);
}

const struct subcommand record_subcommand = {
    .name = "record",
    .purpose = "run a command, and profile it and all that it starts",
    .usage = "record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
             "record [OPTION...] --target-pid PID\n"
             "record [OPTION...] --system | --cgroup PATH [[--] COMMAND...]",
    .description =
        "Runs COMMAND and samples every thread of it, and of the processes that it starts. Returns when\n"
        "COMMAND exits, with its exit status (128+N after signal N), and prints a summary to stderr.",
    .remarks =
        "tickprof's own failures exit with 125; 126 and 127 mean that COMMAND cannot run or was not found.",
    .examples = "tickprof record -- xz -T2 -k data.tar\n"
                "tickprof record -o build.db --exclude 'sandbox-*' -- make -j8\n"
                "tickprof record --repeat 50 -- git status\n"
                "tickprof record --collect threading -- ./server\n"
                "tickprof record --collect memory -- ./server\n"
                "tickprof record --wait-all -- ./start-server.sh\n"
                "tickprof record --target-pid 4242 --duration 10\n"
                "sudo tickprof record --cgroup system.slice/nginx.service --duration 10\n"
                "mpirun -n 4 tickprof record -o job.%r.db -- ./solver",
    .options = record_options,
    .operands.kind = VALUE_COMMAND,
    SETTINGS(struct record_settings,
             .session = {.follow_children = true, .supports_runtimes = true, .supports_itt = true}),
    .run = run,
    .release = release,
};
