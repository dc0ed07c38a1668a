#include "session/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"
#include "model/verdicts.h"
#include "session/recording.h"
#include "session/supervisor.h"
#include "sources/preload/launcher.h"
#include "sources/ptrace/permission.h"

#include <errno.h>
#include <math.h>
#include <paths.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INTERVAL_MS 4

struct session {
    const struct session_options *options;
    struct inherited_signals inherited;
    struct wire_settings settings;
    struct wire_ticket ticket;
    struct recording *recording;
    struct collector *collector;
    struct listener *server;
    struct sentinel sentinel;
    struct control *control;
    struct usage *usage;
    struct launched main;
    bool is_traced;
    string_list target_command;
};

int64_t session_tick_ns(void) {
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);

    // Linux ticks 100 to 1,000 times a second. gVisor reports no tick here, and has one of 10 ms.
    int64_t tick_ns = (int64_t)clock_ns_of(resolution);
    return tick_ns >= NS_PER_MS / 2 && tick_ns <= 20 * NS_PER_MS ? tick_ns : 10 * NS_PER_MS;
}

int64_t session_interval_ns(double requested_ms) {
    int64_t tick_ns = session_tick_ns();
    int64_t ticks =
        llround((requested_ms > 0 ? requested_ms : DEFAULT_INTERVAL_MS) * NS_PER_MS / (double)tick_ns);
    return (ticks > 1 ? ticks : 1) * tick_ns;
}

static void report_early_end(const struct session *session, const struct error *reason) {
    char *message = memory_format("collection has ended, and the program runs on: %s", reason->text);
    session->options->on_trouble(message);
    free(message);
}

// If the collection ends before the program does, this thread finishes the profile.
static void *record_batches(void *argument) {
    struct session *session = argument;
    uint64_t end_ns = 0;
    for (struct batch *batch = NULL; (batch = collector_next(session->collector, batch));) {
        struct error reason;
        end_ns = batch->complete_until_ns;
        if (!recording_take(session->recording, batch, &reason)) {
            collector_detach(session->collector);
            report_early_end(session, &reason);
        }
        control_follow(session->control, recording_descriptor(session->recording));
        if (recording_is_asked_to_stop(session->recording)) collector_end(session->collector);
    }
    const char *cause = recording_is_asked_to_stop(session->recording)
                            ? "it called __itt_detach"
                            : control_reason_to_stop(session->control);
    if (!cause || !end_ns) return NULL;
    recording_stop_early(session->recording, end_ns, cause);
    control_retire(session->control);
    return NULL;
}

static bool start_threads(struct session *session, pthread_t *worker) {
    struct error reason;
    bool started = collector_start(session->collector, session->options->analyses != 0, &reason);
    if (started && (errno = pthread_create(worker, NULL, record_batches, session)) != 0)
        started = error_set(&reason, "cannot start a thread: %m");
    if (started) return true;
    collector_detach(session->collector);
    report_early_end(session, &reason);
    return false;
}

static bool find_target(struct session *session, struct error *error) {
    int given = session->options->target_pid;
    long leader = proc_read_status_number(given, "Tgid");
    session->main.pid = leader > 0 ? (pid_t)leader : given;
    struct error cause;
    if (!permission_for_process(session->main.pid, &cause))
        return error_set(error, "cannot attach to pid %d: %s", given, cause.text);
    char text[WIRE_MAX_COMMAND];
    ssize_t size = proc_read(session->main.pid, 0, "cmdline", text, sizeof text);
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        if (*word) VECTOR_PUSH(&session->target_command, memory_copy_string(word));
    if (!session->target_command.count) VECTOR_PUSH(&session->target_command, memory_format("pid %d", given));
    VECTOR_PUSH(&session->target_command, NULL);
    return session->is_traced = true;
}

static bool choose_sampler(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    struct error cause;
    if (!options->command) return find_target(session, error);
    if (options->sampler == SAMPLER_PTRACE) {
        session->main.verdict = WIRE_NOT_FOLLOWED;
        return (session->is_traced = permission_for_children(&cause)) ||
               error_set(error, "cannot use --sampler ptrace: %s", cause.text);
    }
    enum wire_verdict verdict = session->main.verdict =
        launcher_inspect(options->command, &session->settings);
    if (!wire_verdict_is_traceable(verdict) || options->sampler == SAMPLER_PRELOAD) return true;
    session->is_traced = permission_for_children(&cause);
    char *message = session->is_traced ? memory_format("%s %s, so it is sampled with ptrace",
                                                       options->command[0], verdict_text(verdict))
                                       : memory_format("%s %s, so it needs ptrace: %s", options->command[0],
                                                       verdict_text(verdict), cause.text);
    if (options->on_notice) options->on_notice(message);
    free(message);
    return true;
}

static bool prepare(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    struct launcher_options wanted = {session_tick_ns(),
                                      options->interval_ns,
                                      options->follow_children,
                                      options->excluded,
                                      options->supports_runtimes,
                                      options->supports_itt,
                                      options->analyses & ANALYSIS_THREADING,
                                      options->command && options->sampler != SAMPLER_PTRACE};
    if (!launcher_prepare(&wanted, &session->settings, &session->ticket, error) ||
        !choose_sampler(session, error))
        return false;
    if (options->wait_for_all && prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return error_set(error, "--wait-all cannot adopt the program's orphans: %m");
    if (!(session->recording = recording_create(options, error))) return false;
    char *socket_path = pool_server_path(&session->ticket);
    if (options->command) session->sentinel = sentinel_start(socket_path);
    free(socket_path);
    session->collector = collector_create(&session->settings, &session->ticket, error);
    if (!session->collector) return false;
    if (options->starts_paused) collector_set_paused(session->collector, true);
    shared_pool_describe(collector_pool_of(session->collector, geteuid()), &session->ticket);
    if (!session->is_traced) session->server = pool_server_create(session->collector, &session->ticket);
    session->control = control_create(&(struct control_options){
        session->collector, recording_descriptor(session->recording), recording_path(session->recording),
        options->resume_after_ns, options->duration_ns});
    return true;
}

static struct recorder_options describe_recording(const struct session *session, uint64_t start_ns) {
    const struct session_options *options = session->options;
    return (struct recorder_options){
        .command = options->command ? options->command : session->target_command.items,
        .search_folders = options->search_folders,
        .tick_ns = session->settings.tick_ns,
        .interval_ns = options->interval_ns,
        .start_ns = start_ns,
        .rank = options->rank,
        .analyses = options->analyses,
        .main_id = session->ticket.process_id,
        .main_pid = session->main.pid,
        .main_verdict = session->is_traced ? WIRE_SAMPLED : session->main.verdict,
        .starts_paused = options->starts_paused,
        .capabilities = {.source_name = session->is_traced ? "ptrace" : "preload",
                         .metrics =
                             METRIC_BIT(WIRE_METRIC_cpu) |
                             (options->analyses & ANALYSIS_THREADING ? METRIC_BIT(WIRE_METRIC_wait) : 0),
                         .sees_every_process = !session->is_traced,
                         .signals_program = !session->is_traced,
                         .names_scripts = !session->is_traced,
                         .has_older_processes = !options->command,
                         .main_process = options->command ? MAIN_CHILD : MAIN_FOREIGN}};
}

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

// As execvp searches.
static bool can_be_found(const char *command) {
    if (strchr(command, '/')) return is_executable(command);
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : _PATH_DEFPATH;; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = memory_format("%.*s%s%s", length, folder, length ? "/" : "", command);
        bool found = is_executable(path);
        free(path);
        if (found || !*(folder += length)) return found;
    }
}

// The profile's files are in place before the program starts, since one that appeared under its hands could
// fail an `rm -r`. A mistyped command does not get that far, so an older profile stays untouched.
static bool announce(struct session *session, struct error *error) {
    if (session->options->command && !can_be_found(session->options->command[0])) return true;
    struct recorder_options recording = describe_recording(session, clock_now_ns());
    return recording_announce(session->recording, &recording, error);
}

static void record(struct session *session, uint64_t start_ns, struct session_result *result) {
    const struct session_options *options = session->options;
    session->usage = usage_create(session->main.pid, !options->command);
    struct recorder_options recording = describe_recording(session, start_ns);
    recording_begin(session->recording, &recording, session->usage);
    control_start(session->control, session->main.pid, start_ns);
    struct tracer_options tracing = {
        session->collector,       session->main.pid, session->ticket.process_id, !options->command,
        options->follow_children, options->excluded, options->interval_ns};
    struct tracer *tracer = session->is_traced ? tracer_create(&tracing) : NULL;
    pthread_t worker;
    bool has_worker = start_threads(session, &worker);
    struct supervisor_result ending = supervisor_run(&(struct supervisor){
        session->main.pid, options->wait_for_all, session->collector, session->server, &session->sentinel,
        session->control, tracer, session->usage, !options->command});
    uint64_t end_ns = clock_now_ns();
    recording_note_program_end();
    usage_end_reaping(session->usage);

    // A descendant that is asking for a pool right now must not wait for an answer.
    listener_free(session->server);
    session->server = NULL;
    collector_stop(session->collector);
    if (has_worker)
        pthread_join(worker, NULL);
    else
        record_batches(session);
    result->wait_status = ending.wait_status;
    result->interrupted = ending.interrupted;
    recording_finish(session->recording, end_ns, result);
    tracer_free(tracer);
}

bool session_run(const struct session_options *options, struct session_result *result, struct error *error) {
    struct session session = {.options = options, .sentinel = {.channel = -1}};
    launcher_take_signals(&session.inherited);
    bool prepared = prepare(&session, error) && announce(&session, error);
    uint64_t start_ns = clock_now_ns();
    bool started =
        prepared && (!options->command || launcher_start(options->command, &session.settings, &session.ticket,
                                                         &session.inherited, &session.main, error));
    *result = (struct session_result){.exec_errno = session.main.exec_errno};
    if (started)
        record(&session, start_ns, result);
    else
        recording_discard(session.recording);
    sentinel_stop(&session.sentinel);
    usage_free(session.usage);
    control_free(session.control);
    listener_free(session.server);
    collector_free(session.collector);
    string_list_free(&session.target_command);
    return started;
}
