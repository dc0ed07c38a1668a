#include "session/recording.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "session/supervisor.h"
#include "store/sink/profile_sink.h"
#include "symbolize/pass.h"

#include <signal.h>
#include <string.h>

#define COMMIT_EVERY_NS (400 * NS_PER_MS)
#define DEBUG_FILE_LIMIT_NS (60 * NS_PER_SECOND)
#define DOWNLOAD_LIMIT_NS (10 * NS_PER_SECOND)

struct recording {
    const struct session_options *options;
    struct writer *writer;
    struct profile_sink *profile;
    struct recorder *recorder; // NULL once the profile is closed.
    char *first_path;
    uint64_t start_ns, next_commit_ns;
    bool has_named_fallback, has_reached_limit;
};

// Freeing what is known of a large program takes longer than all else at the end.
static struct recorder *volatile left_to_exit;

static _Atomic bool program_has_ended;

struct recording *recording_create(const struct session_options *options, struct error *error) {
    struct writer *writer = options->is_default_output
                                ? writer_create_numbered(options->output, error)
                                : writer_create(options->output, options->replace, error);
    if (!writer) return NULL;
    writer_protect(writer);
    struct recording recording = {
        .options = options, .writer = writer, .profile = profile_sink_create(writer)};
    return memory_copy(&recording, sizeof recording);
}

void recording_discard(struct recording *recording) {
    if (!recording) return;
    profile_sink_free(recording->profile);
    writer_discard(recording->writer);
    free(recording);
}

bool recording_announce(struct recording *recording, const struct recorder_options *run,
                        struct error *error) {
    recorder_announce(profile_sink_interface(recording->profile), run);
    return writer_commit(recording->writer, error);
}

void recording_begin(struct recording *recording, const struct recorder_options *run, struct usage *usage) {
    struct recorder_options options = *run;
    options.usage = usage;
    recording->start_ns = run->start_ns;
    program_has_ended = false;
    writer_set_command(recording->writer, run->main_pid);
    if (recording->recorder) {
        recorder_repeat(recording->recorder, &options);
    } else {
        recording->first_path = memory_copy_string(writer_path(recording->writer));
        recording->recorder = recorder_create(profile_sink_interface(recording->profile), &options);
    }
}

const char *recording_path(const struct recording *recording) { return writer_path(recording->writer); }

int recording_descriptor(const struct recording *recording) { return writer_descriptor(recording->writer); }

// The fallback path is named so that the profile can be found if tickprof is killed.
static void name_fallback(struct recording *recording) {
    const char *fallback = writer_fallback_path(recording->writer);
    if (fallback && !recording->has_named_fallback && recording->options->on_notice) {
        char *message = memory_format("%s was deleted, moved or replaced, so for now the profile is %s",
                                      writer_path(recording->writer), fallback);
        recording->options->on_notice(message);
        free(message);
    }
    recording->has_named_fallback = fallback;
}

// Says in the profile that it covers only the beginning of the program's life.
static void note_early_end(struct recording *recording, uint64_t end_ns, const char *name,
                           const char *cause) {
    double seconds = (double)excess(end_ns, recording->start_ns) / NS_PER_SECOND;
    char *message =
        memory_format("Collection ended after %.1f s, and the program ran on: %s.", seconds, cause);
    struct sink *sink = profile_sink_interface(recording->profile);
    sink->put_note(sink, &(struct note){name, message, 1});
    free(message);
}

static bool commit(struct recording *recording, uint64_t now_ns, struct error *reason) {
    if (writer_commit(recording->writer, reason)) return true;
    profile_sink_recover(recording->profile);
    recorder_flush(recording->recorder);
    note_early_end(recording, now_ns, NOTE_WRITE_FAILED, reason->text);
    struct error ignored;
    writer_commit(recording->writer, &ignored);
    return false;
}

static bool commit_if_due(struct recording *recording, uint64_t now_ns, struct error *reason) {
    if (clock_now_ns() < recording->next_commit_ns && !writer_watch_files(recording->writer)) return true;
    recorder_flush(recording->recorder);
    bool is_saved = commit(recording, now_ns, reason);
    recording->next_commit_ns = clock_now_ns() + COMMIT_EVERY_NS;
    return is_saved;
}

static bool is_within_limit(struct recording *recording, uint64_t now_ns, struct error *reason) {
    uint64_t limit_bytes = recording->options->data_limit_bytes;
    if (!limit_bytes || recording->has_reached_limit || writer_size_bytes(recording->writer) < limit_bytes)
        return true;
    recording->has_reached_limit = true;
    recorder_stop_sampling(recording->recorder);
    error_set(reason, "the profile reached its --data-limit of %g MB", (double)limit_bytes / (1 << 20));
    note_early_end(recording, now_ns, NOTE_DATA_LIMIT, reason->text);
    return false;
}

bool recording_take(struct recording *recording, struct batch *batch, struct error *reason) {
    bool goes_on = true;
    if (!profile_sink_has_failed(recording->profile)) {
        recorder_take(recording->recorder, batch);
        goes_on = commit_if_due(recording, batch->complete_until_ns, reason) &&
                  is_within_limit(recording, batch->complete_until_ns, reason);
    }
    name_fallback(recording);
    return goes_on;
}

bool recording_is_asked_to_stop(const struct recording *recording) {
    return recorder_is_asked_to_stop(recording->recorder);
}

// These signals stay blocked, so that the profile is finished and the exit status is the program's.
static bool is_asked_to_end(void) {
    sigset_t pending;
    sigpending(&pending);
    for (int signal = 1; program_has_ended && signal < NSIG; signal++)
        if (sigismember(&pending, signal) == 1 && supervisor_signal_asks_to_end(signal)) return true;
    return false;
}

// A failure leaves the profile as it was. While the program runs, signals and the terminal are its own.
static void add_lines(struct recording *recording) {
    const struct session_options *options = recording->options;
    struct pass_options wanted = {.search_folders = options->search_folders,
                                  .step_limit_ns = DEBUG_FILE_LIMIT_NS,
                                  .download_limit_ns = DOWNLOAD_LIMIT_NS,
                                  .is_interrupted = is_asked_to_end,
                                  .on_progress = program_has_ended ? options->on_progress : NULL};
    pass_run(recording->writer, profile_sink_images(recording->profile),
             recorder_symbolizer(recording->recorder), &wanted);
    struct error reason;
    if (writer_commit(recording->writer, &reason)) return;
    writer_recover(recording->writer);
    char *message = memory_format("the profile has no source lines: %s", reason.text);
    options->on_trouble(message);
    free(message);
}

static void end_run(struct recording *recording, uint64_t end_ns, int wait_status) {
    struct error reason;
    profile_sink_expect_end(recording->profile);
    if (!profile_sink_has_failed(recording->profile)) {
        recorder_finish(recording->recorder, end_ns, wait_status);
        if (!commit(recording, end_ns, &reason)) recording->options->on_trouble(reason.text);
    }
    if (profile_sink_has_failed(recording->profile))
        recorder_abandon(recording->recorder, end_ns, wait_status);
    else
        recorder_review_period(recording->recorder);
}

static void close_profile(struct recording *recording) {
    const struct session_options *options = recording->options;
    struct error reason;
    if (!profile_sink_has_failed(recording->profile)) add_lines(recording);
    if (program_has_ended)
        left_to_exit = recording->recorder;
    else
        recorder_free(recording->recorder);
    recording->recorder = NULL;
    if (!writer_close(recording->writer, &reason)) options->on_trouble(reason.text);
}

void recording_stop_early(struct recording *recording, uint64_t end_ns, const char *cause) {
    if (recording->options->command) note_early_end(recording, end_ns, "stopped", cause);
    end_run(recording, end_ns, RECORDER_STILL_RUNNING);
    close_profile(recording);
    writer_release(recording->writer);
}

void recording_note_program_end(void) { program_has_ended = true; }

bool recording_end_run(struct recording *recording, uint64_t end_ns, int wait_status) {
    if (!recording->recorder) return false;
    end_run(recording, end_ns, recording->options->command ? wait_status : RECORDER_STILL_RUNNING);
    return !profile_sink_has_failed(recording->profile) && !recording->has_reached_limit;
}

void recording_finish(struct recording *recording, const struct session_result *result) {
    const struct session_options *options = recording->options;
    struct error reason;
    if (recording->recorder)
        close_profile(recording);
    else if (!writer_settle(recording->writer, &reason))
        options->on_trouble(reason.text);
    struct session_profile profile = {.path = memory_copy_string(writer_path(recording->writer))};
    profile.is_elsewhere = strcmp(profile.path, recording->first_path) != 0;
    if (writer_has_file(recording->writer)) options->on_profile(options->context, &profile, result);
    profile_sink_free(recording->profile);
    writer_free(recording->writer);
    free(profile.path);
    free(recording->first_path);
    free(recording);
}
