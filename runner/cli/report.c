// tickprof report
#include "cli/cli.h"

#include "cli/viewing.h"
#include "output/views/views.h"
#include "store/read/source.h"

#include <string.h>
#include <unistd.h>

static int print_help(void) {
    return viewing_help(
        "Usage: tickprof report [OPTION...] [VIEW [FUNCTION]] [FILE...]\n"
        "\n"
        "Shows the sum of the FILEs, or the newest tickprof-NNN.db in the working directory.\n"
        "\n"
        "Options:\n"
        "  -f, --format FORMAT    text, csv or json\n"
        "      --group-by KEYS    function, line, file, module, thread, process, command, rank\n"
        "                         or task; or several, with commas\n"
        "      --limit N          show at most N rows\n" VIEWING_HELP
        "      --search-dir DIR   for asm, look in and below DIR for the profiled binaries\n"
        "\n"
        "Views (the first is the default):\n",
        views_of_report,
        "\n"
        "Examples:\n"
        "  tickprof report hotspots --limit 20\n"
        "  tickprof report source parse_line\n"
        "  tickprof report top-down --filter 'thread=worker*' --time 2:5\n"
        "  tickprof report hotspots --group-by rank job.*.db\n");
}

static bool looks_like_file(const char *word) { return strpbrk(word, "./") || access(word, F_OK) == 0; }

static int run(struct viewing *viewing, int argc, char **argv) {
    static const struct option options[] = {
        VIEWING_OPTIONS,
        VIEWING_OPTION("limit", required, OPTION_LIMIT),
        VIEWING_OPTION("search-dir", required, OPTION_SEARCH_DIR),
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, VIEWING_SHORT_OPTIONS, options, NULL)) != -1;) {
        int status = option == 'h' ? print_help() : viewing_take_option(viewing, option, argv);
        if (status != VIEWING_CONTINUE) return status;
    }
    int status = viewing_choose_table_format(viewing, "; for others see `tickprof export --help`");
    if (status != VIEWING_CONTINUE) return status;

    char **words = argv + optind;
    const struct view *view = viewing_find(views_of_report, *words);
    if (view)
        words++;
    else if (*words && !looks_like_file(*words))
        return viewing_fail_unknown(views_of_report, "view", *words);
    if (view && view->traits & VIEW_OF_FUNCTION) {
        if (!*words || source_is_profile(*words))
            return cli_fail("%s needs a function, as in `tickprof report %s main [FILE...]`", view->name,
                            view->name);
        viewing->function = *words++;
    }
    return viewing_run(viewing, view ? view : views_of_report, words);
}

int cli_report(int argc, char **argv) {
    struct viewing viewing = {0};
    int status = run(&viewing, argc, argv);
    viewing_free(&viewing);
    return status;
}
