#include "session/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"
#include "session/launcher.h"
#include "session/recording.h"
#include "session/source_choice.h"
#include "session/supervisor.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_INTERVAL_MS 4

// One run. Only its recording outlasts it.
struct session {
    const struct session_options *options;
    const struct inheritance *inherited;
    int run_number; // From 1.
    struct source_request request;
    source_set sources;
    struct capabilities capabilities; // Of them all.
    struct recording *recording;
    struct collector *collector;
    struct sentinel sentinel;
    struct control *control;
    struct usage *usage;
    struct launched main;
    string_list description; // Stands for the command where the run starts none.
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

// A thread's id stands for its process.
static pid_t find_target(pid_t given) {
    long leader = proc_read_status_number(given, "Tgid");
    return leader > 0 ? (pid_t)leader : given;
}

static void describe_target(struct session *session) {
    char text[WIRE_MAX_COMMAND];
    ssize_t size = proc_read(session->main.pid, 0, "cmdline", text, sizeof text);
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        if (*word) VECTOR_PUSH(&session->description, memory_copy_string(word));
    if (!session->description.count)
        VECTOR_PUSH(&session->description, memory_format("pid %d", session->options->target_pid));
}

static enum wire_placing placing_of(const struct session_options *options) {
    if (options->target_pid || options->sampler == SAMPLER_PTRACE) return WIRE_PLACE_ALL;
    return options->sampler == SAMPLER_PRELOAD ? WIRE_PLACE_NONE : WIRE_PLACE_WHERE_NEEDED;
}

static bool make_request(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return error_set(error, "cannot get random bytes: %m");
    enum main_process main_process = options->command      ? MAIN_CHILD
                                     : options->target_pid ? MAIN_FOREIGN
                                                           : MAIN_NONE;
    if (main_process == MAIN_FOREIGN) {
        session->main.pid = find_target(options->target_pid);
        describe_target(session);
    }
    VECTOR_PUSH(&session->description, NULL);
    session->request = (struct source_request){.main_process = main_process,
                                               .command = options->command,
                                               .main_pid = session->main.pid,
                                               .main_id = main_process == MAIN_NONE ? 0 : random | 1,
                                               .is_system = options->is_system,
                                               .cgroup = options->cgroup,
                                               .tick_ns = session_tick_ns(),
                                               .interval_ns = options->interval_ns,
                                               .analyses = options->analyses,
                                               .has_memory_interval = options->has_memory_interval,
                                               .memory_interval = options->memory_interval,
                                               .counters = &options->counters,
                                               .placing = placing_of(options),
                                               .follows_children = options->follow_children,
                                               .supports_runtimes = options->supports_runtimes,
                                               .supports_itt = options->supports_itt,
                                               .excluded = options->excluded};
    return true;
}

static struct capabilities combine_capabilities(const source_set *sources) {
    struct capabilities all = sources->items[0]->capabilities;
    VECTOR_EACH (source, sources) {
        all.metrics |= (*source)->capabilities.metrics;
        if ((*source)->capabilities.counters) all.counters = (*source)->capabilities.counters;
        all.signals_program |= (*source)->capabilities.signals_program;
    }
    return all;
}

static void start_sentinel(struct session *session) {
    string_list leftovers = {0};
    VECTOR_EACH (source, &session->sources)
        if ((*source)->leftover_path) VECTOR_PUSH(&leftovers, (*source)->leftover_path);
    session->sentinel = sentinel_start(&leftovers);
    VECTOR_FREE(&leftovers);
}

static bool prepare(struct session *session, struct error *error) {
    const struct session_options *options = session->options;
    source_set sources = {0};
    bool has_sources = make_request(session, error) && source_choice_make(&session->request, &sources, error);
    session->sources = sources;
    if (!has_sources) return false;
    session->capabilities = combine_capabilities(&session->sources);
    if (options->wait_for_all && prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return error_set(error, "--wait-all cannot adopt the program's orphans: %m");
    if (!session->recording && !(session->recording = recording_create(options, error))) return false;
    if (options->command) start_sentinel(session);
    session->collector = collector_create(&session->sources);
    launcher_raise_file_limit();
    SOURCES_WITH (open, source, &session->sources)
        if (!source->type->open(source, session->collector, error)) return false;
    if (options->starts_paused) collector_set_paused(session->collector, true);
    session->control = control_create(&(struct control_options){
        session->collector, recording_descriptor(session->recording), recording_path(session->recording),
        options->resume_after_ns, options->duration_ns});
    return true;
}

static struct recorder_options describe_recording(const struct session *session, uint64_t start_ns) {
    const struct session_options *options = session->options;
    return (struct recorder_options){
        .command = options->command ? options->command : session->description.items,
        .search_folders = options->search_folders,
        .tick_ns = session->request.tick_ns,
        .interval_ns = options->interval_ns,
        .start_ns = start_ns,
        .rank = options->rank,
        .analyses = options->analyses,
        .main_id = session->request.main_id,
        .main_pid = session->main.pid,
        .main_verdict = session->main.environment_was_too_long ? WIRE_ARGUMENTS_TOO_LONG
                                                               : session->sources.items[0]->main_verdict,
        .starts_paused = options->starts_paused,
        .capabilities = session->capabilities};
}

// The profile's files are in place before the program starts, since one that appeared under its hands could
// fail an `rm -r`. A mistyped command does not get that far, so an older profile stays untouched.
static bool announce(struct session *session, struct error *error) {
    if (session->run_number > 1) return true;
    if (session->options->command && !launcher_can_find(session->options->command[0])) return true;
    struct recorder_options recording = describe_recording(session, clock_now_ns());
    return recording_announce(session->recording, &recording, error);
}

static bool launch(struct session *session, struct error *error) {
    char *const *environment = environ;
    SOURCES_WITH (environment, source, &session->sources)
        environment = source->type->environment(source, environment);
    if (session->run_number > 1) launcher_rewind_input(session->inherited);
    bool has_started = launcher_start(session->options->command, environment, session->inherited,
                                      &session->sources, &session->main, error);
    if (has_started && session->run_number >= session->options->run_count) launcher_let_go_of_descriptors();
    session->request.main_pid = session->main.pid;
    return has_started;
}

static bool attach(struct session *session, struct error *error) {
    struct error cause;
    struct event_source *first = session->sources.items[0];
    SOURCES_WITH (attach, source, &session->sources) {
        if (source->type->attach(source, &cause)) continue;
        if (source != first && first->type->close) first->type->close(first);
        return error_set(error, "cannot attach to pid %d: %s", session->main.pid, cause.text);
    }
    return true;
}

// Returns whether a further run may follow.
static bool record(struct session *session, uint64_t start_ns, struct session_result *result) {
    const struct session_options *options = session->options;
    if (!session->usage)
        session->usage = usage_create(session->main.pid, session->capabilities.has_older_processes);
    struct recorder_options recording = describe_recording(session, start_ns);
    recording_begin(session->recording, &recording, session->usage);
    control_start(session->control, session->main.pid, options->command ? start_ns : clock_now_ns());
    pthread_t worker;
    bool has_worker = start_threads(session, &worker);
    struct supervisor_result ending =
        supervisor_run(&(struct supervisor){.capabilities = &session->capabilities,
                                            .main_pid = session->main.pid,
                                            .waits_for_all = options->wait_for_all,
                                            .sources = &session->sources,
                                            .collector = session->collector,
                                            .sentinel = &session->sentinel,
                                            .control = session->control,
                                            .usage = session->usage});
    uint64_t end_ns = clock_now_ns();
    recording_note_program_end();
    usage_end_reaping(session->usage);

    SOURCES_WITH (close, source, &session->sources) source->type->close(source);
    collector_stop(session->collector);
    if (has_worker)
        pthread_join(worker, NULL);
    else
        record_batches(session);
    if (!result->wait_status || WIFSIGNALED(ending.wait_status)) result->wait_status = ending.wait_status;
    result->interrupted = ending.interrupted;
    result->run_count++;
    return recording_end_run(session->recording, end_ns, ending.wait_status) && !ending.was_asked_to_end &&
           !WIFSIGNALED(ending.wait_status);
}

static void free_session(struct session *session) {
    sentinel_stop(&session->sentinel);
    usage_free(session->usage);
    control_free(session->control);
    collector_free(session->collector);
    VECTOR_EACH (source, &session->sources) (*source)->type->free(*source);
    VECTOR_FREE(&session->sources);
    string_list_free(&session->description);
}

bool session_run(const struct session_options *options, struct session_result *result, struct error *error) {
    struct inheritance inherited;
    launcher_take_over(&inherited);
    *result = (struct session_result){0};
    for (struct recording *recording = NULL;;) {
        struct session session = {options, &inherited, result->run_count + 1, .recording = recording,
                                  .sentinel = {.channel = -1}};
        bool prepared = prepare(&session, error) && announce(&session, error);
        if (prepared && options->is_system)
            session.usage = usage_create_for_system(session.capabilities.cgroup);
        uint64_t start_ns = clock_now_ns();
        if (prepared)
            SOURCES_WITH (start, source, &session.sources) source->type->start(source, start_ns);
        bool started = prepared && (options->command ? launch(&session, error) : attach(&session, error));
        result->exec_errno = session.main.exec_errno;
        bool goes_on =
            started && record(&session, start_ns, result) && result->run_count < options->run_count;
        recording = session.recording;
        if (!result->run_count)
            recording_discard(recording);
        else if (!goes_on)
            recording_finish(recording, result);
        free_session(&session);
        if (!goes_on) return started;
    }
}
