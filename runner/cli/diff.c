// tickprof diff
#include "cli/messages.h"
#include "cli/view_choices.h"
#include "cli/viewing_options.h"
#include "output/diff/changes.h"
#include "output/html/html.h"

#include <math.h>
#include <string.h>

#define EXIT_SLOWER 1
#define USUAL_MIN_SHARE 0.05 // Even a quiet machine's speed varies.

struct diff_settings {
    struct viewing viewing; // First, for the shared options.
    double fail_share;      // Infinite without --fail-above.
};

static bool take_threshold(void *settings, const char *text) {
    char *end;
    double share = strtod(text, &end) / 100;
    if (end == text || share < 0 || !isfinite(share) || end[strspn(end, " %")])
        return cli_refuse("--fail-above takes a percentage, such as 10, not '%s'", text);
    ((struct diff_settings *)settings)->fail_share = share;
    return true;
}

static bool report_excess(const struct comparison *comparison, const struct change *change, double share) {
    if (!comparison_exceeds(comparison, change, share)) return false;
    char *name = change->group ? matching_label(&comparison->matching, change->group)
                               : memory_copy_string("the whole");
    char *description = change_describe(comparison, change);
    cli_message("over %g%%: %s: %s", share * 100, name, description);
    free(description);
    free(name);
    return true;
}

static int check_threshold(const struct comparison *comparison, double share) {
    bool exceeds = report_excess(comparison, &comparison->whole, share);
    VECTOR_EACH (change, &comparison->changes) exceeds |= report_excess(comparison, change, share);
    return exceeds ? EXIT_SLOWER : EXIT_SUCCESS;
}

// Zero against zero would pass for a result.
static bool check_heaps(const struct report *report) {
    uint32_t last_before = (uint32_t)report->runs_of_first_path;
    bool lacks_before = heap_is_wholly_unseen(&report->profile, 1, last_before);
    if (!report->metric.is_of_heap ||
        (!lacks_before && !heap_is_wholly_unseen(&report->profile, last_before + 1, UINT32_MAX)))
        return true;
    return cli_refuse("no allocation could be seen in %s, so there is nothing to compare: `tickprof report "
                      "memory` says why",
                      report->options.paths[!lacks_before]);
}

static int compare(struct viewing *viewing, char **files, double fail_share) {
    static const struct view table = {"diff", .keys = KEYS_OF_DIFF};
    static const struct view page = {"diff's page", .keys = KEY_FUNCTION,
                                     .traits = VIEW_OF_TIMELINE | VIEW_OF_SOURCE};
    const struct view *view = viewing->format && strcasecmp(viewing->format, "html") == 0 ? &page : &table;
    unsigned keys = viewing->request.keys ? viewing->request.keys : KEY_FUNCTION;
    if (keys & (keys - 1)) return cli_fail("diff groups by one key at a time");
    if (view == &table && !viewing_choose_table_format(viewing, ", html")) return EXIT_TICKPROF_FAILED;
    if (!viewing_begin(viewing, view, files) || !check_heaps(&viewing->report)) return EXIT_TICKPROF_FAILED;

    struct comparison comparison;
    comparison_build(&comparison, &viewing->request, keys, fmin(fail_share, USUAL_MIN_SHARE));
    if (view == &page)
        html_print_comparison(&viewing->request, &comparison);
    else
        changes_print(&comparison, &viewing->request.page);
    int status = viewing_end(viewing, view);
    if (status == EXIT_SUCCESS) viewing_warn_of_scaling(viewing);
    if (status == EXIT_SUCCESS && isfinite(fail_share)) status = check_threshold(&comparison, fail_share);
    comparison_free(&comparison);
    return status;
}

static int run(void *context, char **files) {
    struct diff_settings *settings = context;
    if (!files[0] || !files[1] || files[2])
        return cli_fail("diff takes two profiles, as in `tickprof diff before.db after.db`; `tickprof merge` "
                        "makes one of several");
    return compare(&settings->viewing, files, settings->fail_share);
}

static void list_formats(choice_list *list) {
    view_choices_list_table_formats(list);
    VECTOR_PUSH(list, {.name = "html"});
}

static void list_keys(choice_list *list) { view_choices_add_keys(list, KEYS_OF_DIFF); }

static const struct cli_option options[] = {
    {VIEWING_FORMAT_OPTION, .values.choices.list = list_formats,
     .help = "text, csv, json, or html for a page with a differential flame graph"},
    {"fail-above", .value_name = "PERCENT", .take = take_threshold,
     .help = "exit with 1 if a function or the whole is slower, or larger, by more than that"},
    {VIEWING_GROUP_BY_OPTION, .value_name = "KEY", .values.choices.list = list_keys,
     .help = "function, file, module or command"},
    {.includes = viewing_options_of_tables},
    {.includes = viewing_options},
    {.includes = viewing_options_of_pages},
    {0},
};

const struct subcommand diff_subcommand = {
    .name = "diff",
    .purpose = "compare two profiles, and tell real changes from noise",
    .usage = "diff [OPTION...] BEFORE AFTER",
    .description = "Compares each function's own CPU time in two profiles, and marks the changes that exceed "
                   "sampling noise.",
    .examples = "tickprof diff before.db after.db\n"
                "tickprof diff --fail-above 10 main.db branch.db\n"
                "tickprof diff --format html -o diff.html before.db after.db",
    .options = options,
    .operands.kind = VALUE_FILE,
    SETTINGS(struct diff_settings, .fail_share = INFINITY),
    .run = run,
    .release = viewing_release,
};
