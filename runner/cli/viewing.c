#include "cli/viewing.h"

#include "base/memory.h"
#include "cli/live_lines.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "query/counters.h"
#include "query/load.h"
#include "store/file/names.h"
#include "store/read/source.h"

#include <string.h>
#include <unistd.h>

#define LOG_SUFFIX "-wal"

// Whether the file is a profile, or the log that holds the last samples of one.
static bool holds_profile(const char *name) {
    char *path = realpath(name, NULL);
    if (!path) return false;
    bool found = source_is_profile(path);
    char *suffix = strrchr(path, '-');
    if (!found && suffix && strcmp(suffix, LOG_SUFFIX) == 0) {
        *suffix = '\0';
        found = source_is_profile(path);
    }
    free(path);
    return found;
}

static bool check_options(struct viewing *viewing, const struct view *view) {
    const struct request *request = &viewing->request;
    if (request->keys && !view->keys) return cli_refuse("%s takes no --group-by", view->name);
    KEYS_EACH (key, request->keys & ~view->keys) {
        char *option = memory_format("--group-by on %s", view->name);
        key_parse(key_name(key), view->keys, option, request->error);
        free(option);
        return cli_refuse("%s", request->error->text);
    }
    if (!view_prepare(view, &viewing->options, request->error)) return cli_refuse("%s", request->error->text);
    if (request->source_folders.count && !(view->traits & VIEW_OF_SOURCE))
        return cli_refuse("%s takes no --source-dir", view->name);
    if (request->search_folders.count && !(view->traits & VIEW_OF_BINARY))
        return cli_refuse("%s takes no --search-dir", view->name);
    if (view->traits & VIEW_IS_BINARY && !viewing->output_path && isatty(STDOUT_FILENO))
        return cli_refuse("%s is a binary format: name a file with -o", view->name);
    if (viewing->output_path && holds_profile(viewing->output_path))
        return cli_refuse("%s is a profile, and will not be overwritten: give -o another name",
                          viewing->output_path);
    return true;
}

// A leak is looked for while its program runs, and the answer is a line.
static bool wants_live_lines(const struct report *report) {
    return report->profile.is_recording && heap_is_known(&report->profile) &&
           (report->options.keeps_heap || report->options.keeps_accesses || report->metric.is_of_heap);
}

static bool load(struct viewing *viewing, char **files) {
    struct request *request = &viewing->request;
    for (; *files; files++) VECTOR_PUSH(&viewing->paths, memory_copy_string(*files));
    if (!viewing->paths.count && !names_newest(&viewing->paths, request->error)) return false;
    viewing->options.paths = viewing->paths.items;
    viewing->options.path_count = viewing->paths.count;
    if (!report_load(&viewing->report, &viewing->options, request->error)) return false;
    request->report = &viewing->report;
    if (wants_live_lines(request->report)) live_lines_add(&viewing->report);
    if (request->keys & KEY_RANK && !report_has_ranks(request->report))
        return error_set(request->error, "%s has no ranks: they come from a record under mpirun or srun",
                         viewing->paths.items[0]);
    return filter_apply(&viewing->report, &request->filters, request->error) &&
           (!viewing->function ||
            (request->is_chosen = filter_find_functions(request->report, viewing->function, request->error)));
}

static void print_note(const char *text) { cli_message("%s", text); }

bool viewing_begin(struct viewing *viewing, const struct view *view, char **files) {
    struct request *request = &viewing->request;
    request->error = &viewing->error;
    request->page.on_note = print_note;
    output_survive_failed_writes();
    if (!check_options(viewing, view)) return false;
    VECTOR_PUSH(&request->search_folders, NULL);
    if (!load(viewing, files)) return cli_refuse("%s", viewing->error.text);
    FILE *out = viewing->output_path ? fopen(viewing->output_path, "we") : stdout;
    if (!out) return cli_refuse("cannot write %s: %m", viewing->output_path);
    output_describe(out, &request->page);
    return true;
}

int viewing_end(struct viewing *viewing, const struct view *view) {
    int status = output_finish(viewing->request.page.out, viewing->output_path);
    if (status != EXIT_SUCCESS) return status;
    const struct report *report = &viewing->report;
    bool finished = true;
    PROFILE_EACH (run, &report->profile, runs) finished &= run->finished;
    if (!finished && !(view->traits & VIEW_TELLS_STATE))
        cli_message("%s holds only part of its run, which %s",
                    viewing->paths.count == 1 ? viewing->paths.items[0] : "a profile",
                    report->profile.is_recording ? "is still being recorded" : "was cut short");
    if (view->print) cli_warn_of_repetition(report->repeated);
    return status;
}

void viewing_warn_of_scaling(const struct viewing *viewing) {
    char *note = counters_scaling_note(&viewing->report);
    if (note) cli_message("%s", note);
    free(note);
}

int viewing_run(struct viewing *viewing, const struct view *view, char **files) {
    if (!viewing_begin(viewing, view, files)) return EXIT_TICKPROF_FAILED;
    return view->print(&viewing->request) ? viewing_end(viewing, view) : cli_fail("%s", viewing->error.text);
}

void viewing_release(void *settings) {
    struct viewing *viewing = settings;
    if (viewing->request.report) report_free(&viewing->report);
    free((void *)viewing->request.is_chosen);
    VECTOR_FREE(&viewing->request.filters);
    string_list_free(&viewing->request.source_folders);
    string_list_free(&viewing->request.search_folders);
    string_list_free(&viewing->paths);
}
