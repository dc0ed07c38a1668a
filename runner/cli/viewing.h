// What `report`, `export` and `diff` share: their options, and the way from files to output.
#ifndef TICKPROF_CLI_VIEWING_H
#define TICKPROF_CLI_VIEWING_H

#include "output/request.h"

#include <getopt.h>

enum { VIEWING_CONTINUE = -1 };
enum {
    OPTION_GROUP_BY = 256,
    OPTION_FILTER,
    OPTION_TIME,
    OPTION_METRIC,
    OPTION_LIMIT,
    OPTION_NO_INLINE,
    OPTION_SOURCE_DIR,
    OPTION_SEARCH_DIR,
    OPTION_NO_SOURCE,
    OPTION_FAIL_ABOVE
};

#define VIEWING_SHORT_OPTIONS ":f:o:h"
#define VIEWING_OPTION(name, argument, value)                                                                \
    { name, argument##_argument, NULL, value }
#define VIEWING_OPTIONS                                                                                      \
    VIEWING_OPTION("format", required, 'f'), VIEWING_OPTION("output", required, 'o'),                        \
        VIEWING_OPTION("help", no, 'h'), VIEWING_OPTION("group-by", required, OPTION_GROUP_BY),              \
        VIEWING_OPTION("filter", required, OPTION_FILTER), VIEWING_OPTION("time", required, OPTION_TIME),    \
        VIEWING_OPTION("no-inline", no, OPTION_NO_INLINE),                                                   \
        VIEWING_OPTION("metric", required, OPTION_METRIC),                                                   \
        VIEWING_OPTION("source-dir", required, OPTION_SOURCE_DIR)

#define VIEWING_HELP                                                                                         \
    "  -o, --output OUT       write to OUT rather than to standard output\n"                                 \
    "      --filter KEY=GLOB  function, line, file, module, stack (any function on it), thread,\n"           \
    "                         process, command, rank or task: count only where that KEY matches.\n"          \
    "                         KEY!=GLOB leaves that out\n"                                                   \
    "      --time FROM:TO     count only that period, in seconds from the start; either may be left out\n"   \
    "      --metric METRIC    cpu (the default), wait or wall (both); those need --collect threading\n"      \
    "      --no-inline        count inlined code for the function that it is inlined into\n"                 \
    "      --source-dir DIR   look for source files in DIR first\n"

// Starts zeroed.
struct viewing {
    const char *format, *output_path, *function;
    bool has_metric;
    string_list paths;
    struct report_options options;
    struct report report;
    struct request request;
    struct error error;
};

// Each of these returns VIEWING_CONTINUE, or the exit status.
int viewing_take_option(struct viewing *viewing, int option, char **argv);

// Sets the page's format to text, CSV or JSON. `others` lists what else the subcommand takes, for the
// message.
int viewing_choose_table_format(struct viewing *viewing, const char *others);

// Checks the options against the view, reads the files (without any, the newest), and opens the output.
int viewing_begin(struct viewing *viewing, const struct view *view, char **files);

// Closes the output, and returns the exit status.
int viewing_end(struct viewing *viewing, const struct view *view);

// Both of these, with the view between them.
int viewing_run(struct viewing *viewing, const struct view *view, char **files);

void viewing_free(struct viewing *viewing);

// NULL where the list has no such name.
const struct view *viewing_find(const struct view *list, const char *name);

// For a word that is not in the list, or NULL for a missing one. `kind` is "view" or "format".
int viewing_fail_unknown(const struct view *list, const char *kind, const char *word);

// Prints help that has a list of views in its middle. Returns the exit status.
int viewing_help(const char *before, const struct view *list, const char *after);

#endif
