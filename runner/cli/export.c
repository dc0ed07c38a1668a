// tickprof export
#include "cli/messages.h"
#include "cli/view_choices.h"
#include "cli/viewing_options.h"
#include "output/export/formats.h"
#include "output/unreliable.h"

static void list_formats(choice_list *list) { view_choices_add_views(list, formats_of_export); }

static int run(void *settings, char **files) {
    struct viewing *viewing = settings;
    const struct choices formats = {.list = list_formats};
    struct choice format;
    if (!choices_find(&formats, viewing->format, &format))
        return view_choices_fail(&formats, "format", viewing->format);
    int status = viewing_run(viewing, &formats_of_export[format.code], files);
    char *warning = status == EXIT_SUCCESS ? unreliable_warning(&viewing->report) : NULL;
    if (warning) cli_message("%s", warning);
    free(warning);
    if (status == EXIT_SUCCESS && viewing->report.metric.is_of_heap)
        formats_note_unseen_heap(&viewing->request);
    if (status == EXIT_SUCCESS) viewing_warn_of_scaling(viewing);
    return status;
}

static const struct cli_option options[] = {
    {VIEWING_FORMAT_OPTION, .values.choices = {.list = list_formats, .heading = "Formats"},
     .help = "one of the formats below"},
    {VIEWING_GROUP_BY_OPTION, .value_name = "KEYS",
     .values = {VALUE_LIST, {.list = view_choices_list_group_keys}},
     .help = VIEWING_HELP_OF_KEYS ". Only for folded"},
    {.includes = viewing_options},
    {.includes = viewing_options_of_pages},
    {0},
};

const struct subcommand export_subcommand = {
    .name = "export",
    .purpose = "write a profile as a web page, or in another tool's format",
    .usage = "export --format FORMAT [OPTION...] [FILE...]",
    .description = "Converts the sum of the FILEs, or the newest tickprof-NNN.db in the working directory.",
    .examples = "tickprof export --format html -o profile.html\n"
                "tickprof export --format folded | flamegraph.pl > flames.svg\n"
                "tickprof export --format folded --metric leaked | flamegraph.pl > leaks.svg\n"
                "tickprof export --format pprof -o build.pb.gz build.db",
    .options = options,
    .operands.kind = VALUE_FILE,
    SETTINGS(struct viewing, 0),
    .run = run,
    .release = viewing_release,
};
