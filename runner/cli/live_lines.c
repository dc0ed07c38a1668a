#include "cli/live_lines.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/progress.h"
#include "query/load.h"
#include "store/file/files.h"
#include "store/write/merge.h"
#include "symbolize/pass.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#define STEP_LIMIT_NS (30 * NS_PER_SECOND)

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

static bool is_interrupted(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t index = 0; index < COUNT_OF(ending_signals); index++)
        if (sigismember(&pending, ending_signals[index]) == 1) return true;
    return false;
}

static bool copy_profile(char *path, const char *copy, struct error *error) {
    struct writer *writer = writer_create(copy, false, error);
    if (!writer) return false;
    struct profile profile = {0};
    struct combiner combiner = {.profile = &profile};
    bool is_copied = merge_files(&combiner, &path, 1, writer, error) && writer_close(writer, error);
    (is_copied ? writer_free : writer_discard)(writer);
    combiner_free(&combiner);
    profile_free(&profile);
    return is_copied;
}

static bool add_lines(const char *path, struct error *error) {
    struct writer *writer = writer_open_copy(path, error);
    if (!writer) return false;
    pass_run(writer, NULL, NULL,
             &(struct pass_options){.step_limit_ns = STEP_LIMIT_NS,
                                    .is_interrupted = is_interrupted,
                                    .on_progress = progress_show});
    return writer_save_copy(writer, error);
}

static void load_copies(struct report *report, const char *folder) {
    struct report_options options = report->options;
    string_list copies = {0};
    struct error ignored;
    bool is_sound = true;
    for (size_t index = 0; is_sound && index < options.path_count; index++) {
        char *copy = memory_format("%s/%zu.db", folder, index);
        VECTOR_PUSH(&copies, copy);
        is_sound = copy_profile(options.paths[index], copy, &ignored) && add_lines(copy, &ignored) &&
                   !is_interrupted();
    }
    options.paths = copies.items;
    struct report described;
    if (is_sound && report_load(&described, &options, &ignored)) {
        described.options.paths = report->options.paths;
        described.profile.is_recording = true;
        memcpy((void *)described.repeated, (const void *)report->repeated, sizeof described.repeated);
        report_free(report);
        *report = described;
    }
    VECTOR_EACH (copy, &copies) unlink(*copy);
    string_list_free(&copies);
}

// A signal that would end the process waits until the copies are gone.
void live_lines_add(struct report *report) {
    sigset_t ending, before;
    sigemptyset(&ending);
    for (size_t index = 0; index < COUNT_OF(ending_signals); index++)
        sigaddset(&ending, ending_signals[index]);
    sigprocmask(SIG_BLOCK, &ending, &before);
    signal(SIGCHLD, SIG_DFL);
    char *folder = files_make_temporary_folder(NULL);
    if (folder) {
        load_copies(report, folder);
        rmdir(folder);
    }
    free(folder);
    sigprocmask(SIG_SETMASK, &before, NULL);
}
