// tickprof symbolize
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/subcommand.h"
#include "store/file/names.h"
#include "symbolize/pass.h"

#include <signal.h>

#define STEP_LIMIT_NS (3600 * NS_PER_SECOND)
#define DOWNLOAD_LIMIT_NS (600 * NS_PER_SECOND)

struct symbolize_request {
    string_list folders;
    string_list improvements; // Told only once they are saved.
    bool has_refused;
};

static void take_outcome(const struct pass_outcome *outcome, void *context) {
    struct symbolize_request *request = context;
    request->has_refused |= outcome->is_refusal;
    if (outcome->problem)
        cli_message("%s%s%s", outcome->module ? outcome->module : "", outcome->module ? ": " : "",
                    outcome->problem);
    int64_t count = (int64_t)outcome->improved_locations;
    if (count)
        VECTOR_PUSH(&request->improvements,
                    memory_format("%s: described %s address%s from %s", outcome->module,
                                  text_count(count).text, count == 1 ? "" : "es", outcome->source));
}

static int symbolize(struct symbolize_request *request, const char *path) {
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    struct error error;
    struct writer *writer = writer_open_copy(path, &error);
    if (!writer) return cli_fail("%s", error.text);
    pass_run(writer, NULL, NULL,
             &(struct pass_options){.search_folders = request->folders.items,
                                    .step_limit_ns = STEP_LIMIT_NS,
                                    .download_limit_ns = DOWNLOAD_LIMIT_NS,
                                    .on_progress = progress_show,
                                    .on_outcome = take_outcome,
                                    .context = request});
    if (!request->improvements.count && !writer_has_failed(writer)) {
        writer_discard(writer);
        cli_message("found nothing to add to %s", path);
        return request->has_refused ? EXIT_TICKPROF_FAILED : EXIT_SUCCESS;
    }
    if (!writer_save_copy(writer, &error)) return cli_fail("%s", error.text);
    VECTOR_EACH (improvement, &request->improvements) cli_message("%s", *improvement);
    return EXIT_SUCCESS;
}

static int symbolize_newest(struct symbolize_request *request) {
    struct error error;
    string_list paths = {0};
    int status =
        !names_newest(&paths, &error) ? cli_fail("%s", error.text)
        : paths.count > 1
            ? cli_fail(
                  "the newest profile has a file for each rank: name one, or `tickprof merge` them first")
            : symbolize(request, paths.items[0]);
    string_list_free(&paths);
    return status;
}

static int run(void *settings, char **files) {
    struct symbolize_request *request = settings;
    if (files[0] && files[1])
        return cli_fail("unexpected argument '%s'; symbolize takes one profile", files[1]);
    VECTOR_PUSH(&request->folders, NULL);
    return files[0] ? symbolize(request, files[0]) : symbolize_newest(request);
}

static void release(void *settings) {
    struct symbolize_request *request = settings;
    string_list_free(&request->improvements);
    string_list_free(&request->folders);
}

static const struct cli_option options[] = {
    {"search-dir", ADDS_FOLDER(struct symbolize_request, folders),
     .help = "look in and below DIR too; may be repeated"},
    {0},
};

const struct subcommand symbolize_subcommand = {
    .name = "symbolize",
    .purpose = "add names and source lines to a profile, from unstripped binaries",
    .usage = "symbolize [FILE] [--search-dir DIR]...",
    .description =
        "Adds function names, source lines and inlined calls to a profile: FILE, or the newest\n"
        "tickprof-NNN.db in the working directory. They come from unstripped binaries and debug files\n"
        "with the build ids that were recorded. A file with another build id is refused.",
    .remarks =
        "The servers in DEBUGINFOD_URLS are asked if it is set. The exit status is 125 after an error, or\n"
        "if a file was refused and nothing was added. The profile is then as it was.",
    .examples = "tickprof symbolize server.db --search-dir build/",
    .options = options,
    .operands.kind = VALUE_FILE,
    SETTINGS(struct symbolize_request, .has_refused = false),
    .run = run,
    .release = release,
};
