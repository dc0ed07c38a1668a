// tickprof symbolize
#include "cli/cli.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/symbols.h"
#include "store/file/names.h"
#include "symbolize/pass.h"

#include <getopt.h>
#include <signal.h>

#define STEP_LIMIT_NS (3600 * NS_PER_SECOND)
#define DOWNLOAD_LIMIT_NS (600 * NS_PER_SECOND)

enum { CONTINUE = -1, SEARCH_DIR = 256 };

struct request {
    VECTOR(char *) folders;
    VECTOR(char *) improvements; // Told only once they are saved.
    bool has_refused;
};

static int print_help(void) {
    fputs("Usage: tickprof symbolize [FILE] [--search-dir DIR]...\n"
          "\n"
          "Adds function names, source lines and inlined calls to a profile: FILE, or the newest\n"
          "tickprof-NNN.db in the working directory. They come from unstripped binaries and debug files\n"
          "with the build ids that were recorded. A file with another build id is refused.\n"
          "\n"
          "Options:\n"
          "      --search-dir DIR  look in and below DIR too; may be repeated\n"
          "\n"
          "The servers in DEBUGINFOD_URLS are asked if it is set. The exit status is 125 after an error, or\n"
          "if a file was refused and nothing was added. The profile is then as it was.\n"
          "\n"
          "Examples:\n"
          "  tickprof symbolize server.db --search-dir build/\n",
          stdout);
    return output_finish(stdout, NULL);
}

static void take_outcome(const struct pass_outcome *outcome, void *context) {
    struct request *request = context;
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

static int symbolize(struct request *request, const char *path) {
    signal(SIGCHLD, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);
    struct error error;
    struct writer *writer = writer_open_copy(path, &error);
    if (!writer) return cli_fail("%s", error.text);
    pass_run(writer, NULL, NULL,
             &(struct pass_options){.search_folders = request->folders.items,
                                    .step_limit_ns = STEP_LIMIT_NS,
                                    .download_limit_ns = DOWNLOAD_LIMIT_NS,
                                    .on_progress = symbols_show_progress,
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

static int parse(struct request *request, int argc, char **argv) {
    static const struct option options[] = {
        {"search-dir", required_argument, NULL, SEARCH_DIR},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h') return print_help();
        if (option != SEARCH_DIR) return cli_bad_option(option, argv);
        if (!cli_check_folder("--search-dir", optarg)) return EXIT_TICKPROF_FAILED;
        VECTOR_PUSH(&request->folders, optarg);
    }
    VECTOR_PUSH(&request->folders, NULL);
    if (argc - optind > 1)
        return cli_fail("unexpected argument '%s'; symbolize takes one profile", argv[optind + 1]);
    return CONTINUE;
}

static int symbolize_newest(struct request *request) {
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

int cli_symbolize(int argc, char **argv) {
    struct request request = {0};
    int status = parse(&request, argc, argv);
    if (status == CONTINUE)
        status = argv[optind] ? symbolize(&request, argv[optind]) : symbolize_newest(&request);
    VECTOR_EACH (improvement, &request.improvements) free(*improvement);
    VECTOR_FREE(&request.improvements);
    VECTOR_FREE(&request.folders);
    return status;
}
