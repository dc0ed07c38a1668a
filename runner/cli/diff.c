// tickprof diff
#include "cli/cli.h"

#include "cli/output.h"
#include "cli/viewing.h"
#include "output/diff/changes.h"
#include "output/html/html.h"

#include <math.h>
#include <string.h>

#define EXIT_SLOWER 1
#define USUAL_MIN_SHARE 0.05 // Even a quiet machine's speed varies.

static int print_help(void) {
    fputs("Usage: tickprof diff [OPTION...] BEFORE AFTER\n"
          "\n"
          "Compares each function's own CPU time in two profiles, and marks the changes that exceed sampling "
          "noise.\n"
          "\n"
          "Options:\n"
          "  -f, --format FORMAT    text, csv, json, or html for a page with a differential flame graph\n"
          "      --fail-above PERCENT\n"
          "                         exit with 1 if a function or the whole is slower by more than that\n"
          "      --group-by KEY     function, file, module or command\n"
          "      --limit N          show at most N rows\n" VIEWING_HELP
          "      --no-source        put no source text into the page\n"
          "\n"
          "Examples:\n"
          "  tickprof diff before.db after.db\n"
          "  tickprof diff --fail-above 10 main.db branch.db\n"
          "  tickprof diff --format html -o diff.html before.db after.db\n",
          stdout);
    return output_finish(stdout, NULL);
}

static int take_threshold(const char *text, double *share) {
    char *end;
    *share = strtod(text, &end) / 100;
    if (end != text && *share >= 0 && isfinite(*share) && !end[strspn(end, " %")]) return VIEWING_CONTINUE;
    return cli_fail("--fail-above takes a percentage, such as 10, not '%s'", text);
}

static bool report_excess(const struct comparison *comparison, const struct change *change, double share) {
    if (!comparison_exceeds(comparison, change, share)) return false;
    char *name = change->group ? matching_label(&comparison->matching, change->group)
                               : memory_copy_string("the whole");
    char *description = change_describe(change);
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

// `fail_share` is infinite without --fail-above.
static int compare(struct viewing *viewing, char **files, double fail_share) {
    static const struct view table = {"diff", NULL, NULL, KEYS_OF_DIFF, 0};
    static const struct view page = {"diff's page", NULL, NULL, KEY_FUNCTION,
                                     VIEW_OF_MOMENTS | VIEW_OF_SOURCE};
    const struct view *view = viewing->format && strcasecmp(viewing->format, "html") == 0 ? &page : &table;
    unsigned keys = viewing->request.keys ? viewing->request.keys : KEY_FUNCTION;
    if (keys & (keys - 1)) return cli_fail("diff groups by one key at a time");
    int status = view == &page ? VIEWING_CONTINUE : viewing_choose_table_format(viewing, ", html");
    if (status == VIEWING_CONTINUE) status = viewing_begin(viewing, view, files);
    if (status != VIEWING_CONTINUE) return status;

    struct comparison comparison;
    comparison_build(&comparison, &viewing->report, keys, fmin(fail_share, USUAL_MIN_SHARE));
    if (view == &page)
        html_print_comparison(&viewing->request, &comparison);
    else
        changes_print(&comparison, &viewing->request.page);
    status = viewing_end(viewing, view);
    if (status == EXIT_SUCCESS && isfinite(fail_share)) status = check_threshold(&comparison, fail_share);
    comparison_free(&comparison);
    return status;
}

static int run(struct viewing *viewing, int argc, char **argv) {
    static const struct option options[] = {
        VIEWING_OPTIONS,
        VIEWING_OPTION("limit", required, OPTION_LIMIT),
        VIEWING_OPTION("no-source", no, OPTION_NO_SOURCE),
        VIEWING_OPTION("fail-above", required, OPTION_FAIL_ABOVE),
        {0},
    };
    double fail_share = INFINITY;
    for (int option; (option = getopt_long(argc, argv, VIEWING_SHORT_OPTIONS, options, NULL)) != -1;) {
        int status = option == 'h'                 ? print_help()
                     : option == OPTION_FAIL_ABOVE ? take_threshold(optarg, &fail_share)
                                                   : viewing_take_option(viewing, option, argv);
        if (status != VIEWING_CONTINUE) return status;
    }
    if (argc - optind != SIDE_COUNT)
        return cli_fail("diff takes two profiles, as in `tickprof diff before.db after.db`; `tickprof merge` "
                        "makes one of several");
    return compare(viewing, argv + optind, fail_share);
}

int cli_diff(int argc, char **argv) {
    struct viewing viewing = {0};
    int status = run(&viewing, argc, argv);
    viewing_free(&viewing);
    return status;
}
