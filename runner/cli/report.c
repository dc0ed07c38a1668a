// tickprof report
#include "cli/messages.h"
#include "cli/view_choices.h"
#include "cli/viewing_options.h"
#include "output/views/views.h"
#include "store/read/source.h"

#include <string.h>
#include <unistd.h>

static bool looks_like_file(const char *word) { return strpbrk(word, "./") || access(word, F_OK) == 0; }

static void list_views(choice_list *list) { view_choices_add_views(list, views_of_report); }

static int run(void *settings, char **words) {
    struct viewing *viewing = settings;
    if (!viewing_choose_table_format(viewing, "; for others see `tickprof export --help`"))
        return EXIT_TICKPROF_FAILED;

    const struct choices views = {.list = list_views};
    struct choice view = {0}; // The first is the default.
    if (choices_find(&views, *words, &view))
        words++;
    else if (*words && !looks_like_file(*words))
        return view_choices_fail(&views, "view", *words);
    if (view.needs_name) {
        if (!*words || source_is_profile(*words))
            return cli_fail("%s needs a function, as in `tickprof report %s main [FILE...]`", view.name,
                            view.name);
        viewing->function = *words++;
    }
    return viewing_run(viewing, &views_of_report[view.code], words);
}

static const struct cli_option options[] = {
    {VIEWING_FORMAT_OPTION, .values.choices.list = view_choices_list_table_formats,
     .help = "text, csv or json"},
    {VIEWING_GROUP_BY_OPTION, .value_name = "KEYS",
     .values = {VALUE_LIST, {.list = view_choices_list_group_keys}}, .help = VIEWING_HELP_OF_KEYS},
    {.includes = viewing_options_of_tables},
    {.includes = viewing_options},
    {"search-dir", ADDS_FOLDER(struct viewing, request.search_folders),
     .help = "for asm, look in and below DIR for the profiled binaries"},
    {0},
};

const struct subcommand report_subcommand = {
    .name = "report",
    .purpose = "show where the time went",
    .usage = "report [OPTION...] [VIEW [FUNCTION]] [FILE...]",
    .description = "Shows the sum of the FILEs, or the newest tickprof-NNN.db in the working directory.",
    .examples = "tickprof report hotspots --limit 20\n"
                "tickprof report source parse_line\n"
                "tickprof report top-down --filter 'thread=worker*' --time 2:5\n"
                "tickprof report hotspots --group-by rank job.*.db",
    .options = options,
    .operands = {VALUE_FILE, {.list = list_views, .heading = "Views (the first is the default)"}},
    SETTINGS(struct viewing, 0),
    .run = run,
    .release = viewing_release,
};
