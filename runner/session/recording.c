#include "session/recording.h"

#include "base/clock.h"
#include "base/memory.h"
#include "recorder/figures.h"
#include "recorder/model.h"
#include "recorder/unoptimised_time.h"

#include <signal.h>
#include <string.h>

#define DEBUG_FILE_LIMIT_NS (60 * NS_PER_SECOND)
#define DOWNLOAD_LIMIT_NS (10 * NS_PER_SECOND)

struct recording {
    const struct session_options *options;
    struct writer *writer;
    char *first_path;
    uint32_t run_id;
    bool has_named_refuge;
    struct recorder *recorder; // NULL once the profile is closed.
    struct figures figures;
};

// Freeing what is known of a large program takes longer than all else at the end. After a failed write it
// would also store the samples that still wait, with ids that were rolled back.
static struct recorder *volatile left_to_exit;

static _Atomic bool program_has_ended;

struct recording *recording_create(const struct session_options *options, struct error *error) {
    struct writer *writer = options->is_default_output
                                ? writer_create_numbered(options->output, error)
                                : writer_create(options->output, options->replace, error);
    if (!writer) return NULL;
    writer_protect(writer);
    return memory_copy(&(struct recording){.options = options, .writer = writer}, sizeof(struct recording));
}

void recording_discard(struct recording *recording) {
    if (recording) writer_discard(recording->writer);
    free(recording);
}

bool recording_announce(struct recording *recording, const struct recorder_options *run,
                        struct error *error) {
    return (recording->run_id = recorder_announce(recording->writer, run, error)) != 0;
}

void recording_begin(struct recording *recording, const struct recorder_options *run, struct usage *usage) {
    struct recorder_options announced = *run;
    announced.run_id = recording->run_id;
    recording->first_path = memory_copy_string(writer_path(recording->writer));
    recording->figures.usage = usage;
    writer_set_command(recording->writer, run->main_pid);
    recording->recorder = recorder_create(recording->writer, &announced);
}

const char *recording_path(const struct recording *recording) { return writer_path(recording->writer); }

int recording_descriptor(const struct recording *recording) { return writer_descriptor(recording->writer); }

// The refuge is named so that the profile can be found if tickprof is killed.
static void name_refuge(struct recording *recording) {
    const char *refuge = writer_fallback_path(recording->writer);
    if (refuge && !recording->has_named_refuge && recording->options->on_notice) {
        char *message = memory_format("%s was deleted, moved or replaced, so for now the profile is %s",
                                      writer_path(recording->writer), refuge);
        recording->options->on_notice(message);
        free(message);
    }
    recording->has_named_refuge = refuge;
}

bool recording_take(struct recording *recording, struct batch *batch, struct error *reason) {
    bool goes_on = recorder_take(recording->recorder, batch, reason);
    name_refuge(recording);
    figures_tend(&recording->figures, recording->recorder);
    return goes_on;
}

bool recording_is_asked_to_stop(const struct recording *recording) {
    return recorder_is_asked_to_stop(recording->recorder);
}

// These signals stay blocked, so that the profile is finished and the exit status is the program's.
static bool is_asked_to_end(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t pending;
    sigpending(&pending);
    for (size_t index = 0; program_has_ended && index < COUNT_OF(signals); index++) {
        struct sigaction inherited;
        if (sigismember(&pending, signals[index]) && sigaction(signals[index], NULL, &inherited) == 0 &&
            inherited.sa_handler != SIG_IGN)
            return true;
    }
    return false;
}

// While the program runs, signals and the terminal are its own.
static void finish_profile(struct recording *recording, uint64_t end_ns, int wait_status) {
    const struct session_options *options = recording->options;
    struct pass_options wanted = {.search_folders = options->search_folders,
                                  .step_limit_ns = DEBUG_FILE_LIMIT_NS,
                                  .download_limit_ns = DOWNLOAD_LIMIT_NS,
                                  .is_interrupted = is_asked_to_end,
                                  .on_progress = program_has_ended ? options->on_progress : NULL};
    struct error reason;
    figures_take_last_look(&recording->figures, recording->recorder);
    if (!recorder_finish(recording->recorder, end_ns, wait_status, &reason)) options->on_trouble(reason.text);
    figures_write(&recording->figures, recording->recorder);
    unoptimised_time_write(recording->recorder);
    if (!recorder_add_lines(recording->recorder, &wanted, &reason)) {
        char *message = memory_format("the profile has no source lines: %s", reason.text);
        options->on_trouble(message);
        free(message);
    }
    if (program_has_ended || recording->recorder->store_failed)
        left_to_exit = recording->recorder;
    else
        recorder_free(recording->recorder);
    recording->recorder = NULL;
    if (!writer_close(recording->writer, &reason)) options->on_trouble(reason.text);
}

void recording_stop_early(struct recording *recording, uint64_t end_ns, const char *cause) {
    if (recording->options->command) recorder_note_early_end(recording->recorder, end_ns, cause);
    finish_profile(recording, end_ns, RECORDER_STILL_RUNNING);
    writer_release(recording->writer);
}

void recording_note_program_end(void) { program_has_ended = true; }

void recording_finish(struct recording *recording, uint64_t end_ns, const struct session_result *result) {
    const struct session_options *options = recording->options;
    struct error reason;
    if (recording->recorder)
        finish_profile(recording, end_ns, options->command ? result->wait_status : RECORDER_STILL_RUNNING);
    else if (!writer_settle(recording->writer, &reason))
        options->on_trouble(reason.text);
    struct session_profile profile = {.path = memory_copy_string(writer_path(recording->writer))};
    profile.is_elsewhere = strcmp(profile.path, recording->first_path) != 0;
    if (writer_has_file(recording->writer)) options->on_profile(options->context, &profile, result);
    writer_free(recording->writer);
    free(profile.path);
    free(recording->first_path);
    free(recording);
}
