// tickprof record
#include "cli/cli.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/vector.h"
#include "cli/output.h"
#include "cli/symbols.h"
#include "session/rank.h"
#include "session/session.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_INTERVAL_MS 10000
#define MAX_SECONDS 1e9
#define MAX_DATA_LIMIT_MB 1e9

enum { CONTINUE = -1 };
enum { INTERVAL = 256, FORCE, NO_FOLLOW_CHILD, WAIT_ALL, EXCLUDE, DATA_LIMIT, NO_RUNTIMES, SEARCH_DIR };
enum { START_PAUSED = 512, RESUME_AFTER, DURATION, NO_ITT, TARGET_PID, SAMPLER, COLLECT };

struct request {
    struct session_options session;
    VECTOR(char *) excluded, search_folders;
    double interval_ms; // Zero for the default.
    struct rank rank;
    char *output;
    bool quiet;
};

static int print_help(void) {
    fputs(
        "Usage: tickprof record [OPTION...] [--] COMMAND [ARGUMENT...]\n"
        "       tickprof record [OPTION...] --target-pid PID\n"
        "\n"
        "Runs COMMAND and samples every thread of it, and of the processes that it starts. Returns when\n"
        "COMMAND exits, with its exit status (128+N after signal N), and prints a summary to stderr.\n"
        "\n"
        "Options:\n"
        "      --collect ANALYSIS hotspots (the default), threading (which adds locks and waits)\n"
        "                         or snapshot (which says where to look first)\n"
        "  -o, --output FILE      the profile; by default tickprof-000.db, then -001 and so on.\n"
        "                         %r stands for the MPI rank, %h for the host and %p for tickprof's pid\n"
        "      --force            replace FILE if it exists\n"
        "  -q, --quiet            print no summary and no progress\n"
        "      --interval MS      CPU time between samples, rounded to whole kernel ticks (default 4)\n"
        "      --no-follow-child  sample the main process alone\n"
        "      --exclude GLOB     do not sample programs of that name or path, but follow their children\n"
        "      --wait-all         wait for every descendant too, such as a daemon\n"
        "      --no-runtimes      show Java, Python and Node.js as the native code that they run\n"
        "      --search-dir DIR   look in and below DIR for unstripped binaries and debug files\n"
        "      --data-limit MB    end collection when the profile reaches that size\n"
        "      --start-paused     collect nothing until the program or `tickprof control` resumes\n"
        "      --resume-after S   start paused, and resume after S seconds\n"
        "      --duration S       end collection S seconds after the start; the program runs on\n"
        "      --no-itt           ignore the program's calls to Intel's ITT API\n"
        "      --target-pid PID   attach to a running process, until --duration, its end or Ctrl-C\n"
        "      --sampler NAME     auto, preload or ptrace; auto takes ptrace for static and musl programs\n"
        "\n"
        "tickprof's own failures exit with 125; 126 and 127 mean that COMMAND cannot run or was not found.\n"
        "\n"
        "Examples:\n"
        "  tickprof record -- xz -T2 -k data.tar\n"
        "  tickprof record -o build.db --exclude 'sandbox-*' -- make -j8\n"
        "  tickprof record --collect threading -- ./server\n"
        "  tickprof record --wait-all -- ./start-server.sh\n"
        "  tickprof record --target-pid 4242 --duration 10\n"
        "  mpirun -n 4 tickprof record -o job.%r.db -- ./solver\n",
        stdout);
    return output_finish(stdout, NULL);
}

// A positive number, perhaps followed by its unit.
static bool parse_amount(const char *text, const char *unit, double most, double *amount) {
    char *end;
    *amount = strtod(text, &end);
    end += strspn(end, " ");
    return end != text && (!*end || strcasecmp(end, unit) == 0) && *amount > 0 && *amount <= most;
}

static int take_seconds(const char *option, int64_t *ns) {
    double seconds;
    if (!parse_amount(optarg, "s", MAX_SECONDS, &seconds))
        return cli_fail("%s takes a number of seconds above 0, not '%s'", option, optarg);
    *ns = (int64_t)ceil(seconds * NS_PER_SECOND);
    return CONTINUE;
}

static int take_sampler(enum sampler *sampler) {
    static const char *const names[] = {
        [SAMPLER_AUTOMATIC] = "auto", [SAMPLER_PRELOAD] = "preload", [SAMPLER_PTRACE] = "ptrace"};
    for (*sampler = SAMPLER_AUTOMATIC; *sampler <= SAMPLER_PTRACE; ++*sampler)
        if (strcasecmp(optarg, names[*sampler]) == 0) return CONTINUE;
    return cli_fail("--sampler takes auto, preload or ptrace, not '%s'", optarg);
}

static int take_pid(int *pid) {
    char *end;
    long number = strtol(optarg, &end, 10);
    if (end[strspn(end, " \n")] || number <= 0 || number > INT32_MAX)
        return cli_fail("--target-pid takes one process id, not '%s'", optarg);
    *pid = (int)number;
    return CONTINUE;
}

static int check_combination(const struct session_options *session, bool has_command) {
    if (!has_command && !session->target_pid)
        return cli_fail("record needs a command to run, as in `tickprof record -- ./app`");
    if (has_command && session->target_pid)
        return cli_fail("record takes a command or --target-pid, not both");
    if (session->target_pid && (session->wait_for_all || session->sampler == SAMPLER_PRELOAD))
        return cli_fail("%s needs a command, not --target-pid",
                        session->wait_for_all ? "--wait-all" : "--sampler preload");
    if ((session->analyses & ANALYSIS_THREADING) &&
        (session->target_pid || session->sampler == SAMPLER_PTRACE))
        return cli_fail("--collect threading needs its hooks in the program, so it cannot go with %s",
                        session->target_pid ? "--target-pid" : "--sampler ptrace");
    if (session->duration_ns && session->duration_ns <= session->resume_after_ns)
        return cli_fail("--duration counts from the start, so it must be longer than --resume-after");
    return CONTINUE;
}

static void print_message(const char *message) { cli_message("%s", message); }

static int take_option(struct request *request, int option, char **argv) {
    double megabytes;
    switch (option) {
    case 'o':
        if (!*optarg) return cli_fail("-o needs a file name");
        request->session.output = optarg;
        break;
    case 'q': request->quiet = true; break;
    case 'h': return print_help();
    case FORCE: request->session.replace = true; break;
    case NO_FOLLOW_CHILD: request->session.follow_children = false; break;
    case NO_RUNTIMES: request->session.supports_runtimes = false; break;
    case WAIT_ALL: request->session.wait_for_all = true; break;
    case NO_ITT: request->session.supports_itt = false; break;
    case START_PAUSED: request->session.starts_paused = true; break;
    case RESUME_AFTER:
        request->session.starts_paused = true;
        return take_seconds("--resume-after", &request->session.resume_after_ns);
    case DURATION: return take_seconds("--duration", &request->session.duration_ns);
    case TARGET_PID: return take_pid(&request->session.target_pid);
    case COLLECT:
        if (analysis_parse(optarg, &request->session.analyses)) break;
        return cli_fail("--collect takes hotspots, threading or snapshot, not '%s'", optarg);
    case SAMPLER: return take_sampler(&request->session.sampler);
    case EXCLUDE:
        if (!*optarg) return cli_fail("--exclude needs a pattern, such as 'sandbox-*'");
        VECTOR_PUSH(&request->excluded, optarg);
        break;
    case SEARCH_DIR:
        if (!cli_check_folder("--search-dir", optarg)) return EXIT_TICKPROF_FAILED;
        VECTOR_PUSH(&request->search_folders, optarg);
        break;
    case INTERVAL:
        if (parse_amount(optarg, "ms", MAX_INTERVAL_MS, &request->interval_ms)) break;
        return cli_fail("--interval takes milliseconds, above 0 and up to %d, not '%s'", MAX_INTERVAL_MS,
                        optarg);
    case DATA_LIMIT:
        if (!parse_amount(optarg, "MB", MAX_DATA_LIMIT_MB, &megabytes))
            return cli_fail("--data-limit takes a number of megabytes above 0, not '%s'", optarg);
        request->session.data_limit_bytes = (uint64_t)ceil(megabytes * (1 << 20));
        break;
    default: return cli_bad_option(option, argv);
    }
    return CONTINUE;
}

static int parse(struct request *request, int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"quiet", no_argument, NULL, 'q'},
        {"help", no_argument, NULL, 'h'},
        {"interval", required_argument, NULL, INTERVAL},
        {"force", no_argument, NULL, FORCE},
        {"no-follow-child", no_argument, NULL, NO_FOLLOW_CHILD},
        {"no-runtimes", no_argument, NULL, NO_RUNTIMES},
        {"wait-all", no_argument, NULL, WAIT_ALL},
        {"exclude", required_argument, NULL, EXCLUDE},
        {"search-dir", required_argument, NULL, SEARCH_DIR},
        {"data-limit", required_argument, NULL, DATA_LIMIT},
        {"start-paused", no_argument, NULL, START_PAUSED},
        {"resume-after", required_argument, NULL, RESUME_AFTER},
        {"duration", required_argument, NULL, DURATION},
        {"no-itt", no_argument, NULL, NO_ITT},
        {"target-pid", required_argument, NULL, TARGET_PID},
        {"collect", required_argument, NULL, COLLECT},
        {"sampler", required_argument, NULL, SAMPLER},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "+:o:qh", options, NULL)) != -1;) {
        int status = take_option(request, option, argv);
        if (status != CONTINUE) return status;
    }
    VECTOR_PUSH(&request->excluded, NULL);
    request->session.excluded = request->excluded.items;
    VECTOR_PUSH(&request->search_folders, NULL);
    request->session.search_folders = request->search_folders.items;
    if (!request->quiet) request->session.on_progress = symbols_show_progress;
    if (!request->quiet) request->session.on_notice = print_message;
    if (optind < argc) request->session.command = argv + optind;
    return check_combination(&request->session, optind < argc);
}

static int64_t choose_interval_ns(double requested_ms) {
    double tick_ms = (double)session_tick_ns() / NS_PER_MS;
    if (requested_ms > 0 && requested_ms < tick_ms * 0.99)
        cli_message("this kernel's tick is %.3g ms, so that is the interval rather than %g ms", tick_ms,
                    requested_ms);
    return session_interval_ns(requested_ms);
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

static bool choose_name(struct request *request, struct error *error) {
    request->rank = rank_from_environment();
    request->session.rank = request->rank.number;
    if (request->session.output)
        request->output = rank_expand_name(request->rank, request->session.output);
    else if (request->rank.number >= 0 && !(request->output = rank_default_name(request->rank, error)))
        return false;
    request->session.is_default_output = request->output && !request->session.output;
    request->session.output = request->output;
    return true;
}

// The ranks of a job share one terminal, so only the first and those that were killed print a summary.
static void print_outcome(void *context, const struct session_profile *profile,
                          const struct session_result *result) {
    const struct request *request = context;
    output_survive_failed_writes();
    if (profile->is_elsewhere)
        cli_message("the profile's file or folder was moved or replaced, so the profile is %s",
                    profile->path);
    if (request->quiet) return;
    if (request->rank.has_peers && request->rank.number > 0 && !WIFSIGNALED(result->wait_status))
        cli_message("rank %" PRId64 " wrote %s", request->rank.number, profile->path);
    else
        cli_print_summary(profile->path);
}

static int record(struct request *request) {
    request->session.on_profile = print_outcome;
    request->session.context = request;
    request->session.interval_ns = choose_interval_ns(request->interval_ms);
    struct session_result result;
    struct error error;
    if (!choose_name(request, &error)) return cli_fail("%s", error.text);
    if (!session_run(&request->session, &result, &error)) {
        cli_message("%s", error.text);
        if (!result.exec_errno) return EXIT_TICKPROF_FAILED;
        return result.exec_errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    share_interruption(&result);
    return WIFSIGNALED(result.wait_status) ? 128 + WTERMSIG(result.wait_status)
                                           : WEXITSTATUS(result.wait_status);
}

int cli_record(int argc, char **argv) {
    struct request request = {.session = {.follow_children = true,
                                          .supports_runtimes = true,
                                          .supports_itt = true,
                                          .on_trouble = print_message}};
    int status = parse(&request, argc, argv);
    if (status == CONTINUE) status = record(&request);
    free(request.output);
    VECTOR_FREE(&request.excluded);
    VECTOR_FREE(&request.search_folders);
    return status;
}
