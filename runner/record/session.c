#include "record/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collect/launcher.h"
#include "collect/proc.h"
#include "collect/supervisor.h"
#include "record/figures.h"
#include "record/notes.h"
#include "record/recorder.h"
#include "record/unoptimised_time.h"
#include "trace/permission.h"

#include <errno.h>
#include <math.h>
#include <paths.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_INTERVAL_MS 4
#define DEBUG_FILE_LIMIT_NS (60 * NS_PER_SECOND)
#define DOWNLOAD_LIMIT_NS (10 * NS_PER_SECOND)

struct session {
    const struct session_options *options;
    struct inherited_signals inherited;
    struct wire_settings settings;
    struct wire_ticket ticket;
    struct writer *writer;
    uint32_t run_id;
    bool has_named_refuge;
    struct collector *collector;
    struct listener *server;
    struct witness witness;
    struct control *control;
    struct recorder *recorder;
    struct figures figures;
    struct launched main;
    bool is_traced;
    string_list target_command;
};

// Freeing what is known of a large program takes longer than all else at the end. After a failed write it
// would also store the samples that still wait, with ids that were rolled back.
static struct recorder *volatile left_to_exit;

static _Atomic bool is_over; // The main thread has returned from supervising.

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

// These signals stay blocked, so that the profile is finished and the exit status is the program's.
static bool is_asked_to_end(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t pending;
    sigpending(&pending);
    for (size_t index = 0; is_over && index < COUNT_OF(signals); index++) {
        struct sigaction inherited;
        if (sigismember(&pending, signals[index]) && sigaction(signals[index], NULL, &inherited) == 0 &&
            inherited.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

// While the program runs, signals and the terminal are its own.
static void finish_profile(struct session *session, uint64_t end_ns, int wait_status) {
    const struct session_options *options = session->options;
    struct pass_options wanted = {.search_folders = options->search_folders,
                                  .step_limit_ns = DEBUG_FILE_LIMIT_NS,
                                  .download_limit_ns = DOWNLOAD_LIMIT_NS,
                                  .is_interrupted = is_asked_to_end,
                                  .on_progress = is_over ? options->on_progress : NULL};
    struct error reason;
    figures_take_last_look(&session->figures, session->recorder);
    if (!recorder_finish(session->recorder, end_ns, wait_status, &reason)) options->on_trouble(reason.text);
    figures_write(&session->figures, session->recorder);
    unoptimised_time_write(session->recorder);
    if (!recorder_add_lines(session->recorder, &wanted, &reason)) {
        char *message = memory_format("the profile has no source lines: %s", reason.text);
        options->on_trouble(message);
        free(message);
    }
    if (is_over || session->recorder->store_failed)
        left_to_exit = session->recorder;
    else
        recorder_free(session->recorder);
    session->recorder = NULL;
    if (!writer_close(session->writer, &reason)) options->on_trouble(reason.text);
}

// The refuge is named so that the profile can be found if tickprof is killed.
static void follow_profile(struct session *session) {
    control_follow(session->control, writer_descriptor(session->writer));
    const char *refuge = writer_refuge(session->writer);
    if (refuge && !session->has_named_refuge && session->options->on_notice) {
        char *message = memory_format("%s was deleted, moved or replaced, so for now the profile is %s",
                                      writer_path(session->writer), refuge);
        session->options->on_notice(message);
        free(message);
    }
    session->has_named_refuge = refuge;
}

// If the collection ends before the program does, this thread finishes the profile.
static void *record_batches(void *argument) {
    struct session *session = argument;
    uint64_t end_ns = 0;
    for (struct batch *batch = NULL; (batch = collector_next(session->collector, batch));) {
        struct error reason;
        end_ns = batch->complete_until_ns;
        if (!recorder_take(session->recorder, batch, &reason)) {
            collector_detach(session->collector);
            report_early_end(session, &reason);
        }
        follow_profile(session);
        figures_tend(&session->figures, session->recorder);
        if (recorder_is_asked_to_stop(session->recorder)) collector_end(session->collector);
    }
    const char *cause = recorder_is_asked_to_stop(session->recorder)
                            ? "it called __itt_detach"
                            : control_reason_to_stop(session->control);
    if (!cause || !end_ns) return NULL;
    if (session->options->command) recorder_note_early_end(session->recorder, end_ns, cause);
    finish_profile(session, end_ns, RECORDER_STILL_RUNNING);
    writer_release(session->writer);
    control_retire(session->control);
    return NULL;
}

static bool start_threads(struct session *session, pthread_t *worker) {
    struct error reason;
    bool started =
        collector_start(session->collector, session->options->analysis != ANALYSIS_HOTSPOTS, &reason);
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
                                                       options->command[0], notes_verdict_text(verdict))
                                       : memory_format("%s %s, so it needs ptrace: %s", options->command[0],
                                                       notes_verdict_text(verdict), cause.text);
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
                                      options->analysis == ANALYSIS_THREADING,
                                      options->command && options->sampler != SAMPLER_PTRACE};
    if (!launcher_prepare(&wanted, &session->settings, &session->ticket, error) ||
        !choose_sampler(session, error))
        return false;
    if (options->wait_for_all && prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return error_set(error, "--wait-all cannot adopt the program's orphans: %m");
    session->writer = options->is_default_output ? writer_create_numbered(options->output, error)
                                                 : writer_create(options->output, options->replace, error);
    if (!session->writer) return false;
    writer_protect(session->writer);
    char *socket_path = pool_server_path(&session->ticket);
    if (options->command) session->witness = witness_start(socket_path);
    free(socket_path);
    session->collector = collector_create(&session->settings, &session->ticket, error);
    if (!session->collector) return false;
    if (options->starts_paused) collector_set_paused(session->collector, true);
    shared_pool_describe(collector_pool_of(session->collector, geteuid()), &session->ticket);
    if (!session->is_traced) session->server = pool_server_create(session->collector, &session->ticket);
    session->control = control_create(&(struct control_options){
        session->collector, writer_descriptor(session->writer), writer_path(session->writer),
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
        .data_limit_bytes = options->data_limit_bytes,
        .start_ns = start_ns,
        .rank = options->rank,
        .analysis = options->analysis,
        .run_id = session->run_id,
        .main_id = session->ticket.process_id,
        .main_pid = session->main.pid,
        .main_verdict = session->is_traced ? WIRE_SAMPLED : session->main.verdict,
        .starts_paused = options->starts_paused,
        .is_traced = session->is_traced,
        .is_attached = !options->command};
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
    return (session->run_id = recorder_announce(session->writer, &recording, error)) != 0;
}

static struct supervisor_result record(struct session *session, uint64_t start_ns) {
    const struct session_options *options = session->options;
    session->figures.usage = usage_create(session->main.pid, !options->command);
    struct recorder_options recording = describe_recording(session, start_ns);
    writer_set_command(session->writer, session->main.pid);
    session->recorder = recorder_create(session->writer, &recording);
    control_start(session->control, session->main.pid, start_ns);
    struct tracer_options tracing = {
        session->collector,       session->main.pid, session->ticket.process_id, !options->command,
        options->follow_children, options->excluded, options->interval_ns};
    struct tracer *tracer = session->is_traced ? tracer_create(&tracing) : NULL;
    pthread_t worker;
    bool has_worker = start_threads(session, &worker);
    struct supervisor_result result = supervisor_run(&(struct supervisor){
        session->main.pid, options->wait_for_all, session->collector, session->server, &session->witness,
        session->control, tracer, session->figures.usage, !options->command});
    uint64_t end_ns = clock_now_ns();
    is_over = true;
    usage_end_reaping(session->figures.usage);

    // A descendant that is asking for a pool right now must not wait for an answer.
    listener_free(session->server);
    session->server = NULL;
    collector_stop(session->collector);
    if (has_worker)
        pthread_join(worker, NULL);
    else
        record_batches(session);
    struct error reason;
    if (session->recorder)
        finish_profile(session, end_ns, options->command ? result.wait_status : RECORDER_STILL_RUNNING);
    else if (!writer_settle(session->writer, &reason))
        options->on_trouble(reason.text);
    tracer_free(tracer);
    return result;
}

static void record_and_hand_over(struct session *session, uint64_t start_ns, struct session_result *result) {
    char *name = memory_copy_string(writer_path(session->writer));
    struct supervisor_result ending = record(session, start_ns);
    result->wait_status = ending.wait_status;
    result->interrupted = ending.interrupted;
    struct session_profile profile = {.path = memory_copy_string(writer_path(session->writer))};
    profile.is_elsewhere = strcmp(profile.path, name) != 0;
    if (writer_has_file(session->writer))
        session->options->on_profile(session->options->context, &profile, result);
    writer_free(session->writer);
    free(profile.path);
    free(name);
}

bool session_run(const struct session_options *options, struct session_result *result, struct error *error) {
    struct session session = {.options = options, .witness = {.channel = -1}};
    launcher_take_signals(&session.inherited);
    bool prepared = prepare(&session, error) && announce(&session, error);
    uint64_t start_ns = clock_now_ns();
    bool started =
        prepared && (!options->command || launcher_start(options->command, &session.settings, &session.ticket,
                                                         &session.inherited, &session.main, error));
    *result = (struct session_result){.exec_errno = session.main.exec_errno};
    if (started)
        record_and_hand_over(&session, start_ns, result);
    else
        writer_discard(session.writer);
    witness_stop(&session.witness);
    usage_free(session.figures.usage);
    control_free(session.control);
    listener_free(session.server);
    collector_free(session.collector);
    string_list_free(&session.target_command);
    return started;
}
