#include "cli/program.h"

#include "cli/options.h"

#include <string.h>

// In the order of the help. Each NAME.c defines NAME_subcommand.
#define SUBCOMMANDS(X) X(record) X(control) X(report) X(diff) X(export) X(merge) X(symbolize) X(doctor)

#define DECLARE(name) extern const struct subcommand name##_subcommand;
#define POINT_TO(name) &name##_subcommand,
SUBCOMMANDS(DECLARE)
static const struct subcommand *const subcommands[] = {SUBCOMMANDS(POINT_TO) NULL};

static void list_subcommands(choice_list *list) {
    for (size_t index = 0; subcommands[index]; index++)
        VECTOR_PUSH(list, {subcommands[index]->name, .purpose = subcommands[index]->purpose});
}

static const struct cli_option options[] = {
    {"help", 'h', .help = "show this help; `tickprof SUBCOMMAND --help` shows a subcommand's",
     SETS_TRUE(struct program_settings, wants_help)},
    {"version", 'V', .help = "show the version", SETS_TRUE(struct program_settings, wants_version)},
    {0},
};

const struct subcommand program_overview = {
    .usage = "SUBCOMMAND [OPTION...] [ARGUMENT...]",
    .description = "A sampling CPU profiler that needs no privileges.",
    .remarks = "VTune's spelling works too, as in `tickprof -collect hotspots -r r000 -- ./app`.",
    .examples = "tickprof record -- make -j8\n"
                "tickprof report hotspots\n"
                "tickprof export --format html -o profile.html\n"
                "tickprof diff before.db after.db",
    .options = options,
    .operands.choices = {.list = list_subcommands, .heading = "Subcommands"},
};

const struct subcommand *program_find_subcommand(const char *name) {
    for (size_t index = 0; subcommands[index]; index++)
        if (strcmp(name, subcommands[index]->name) == 0) return subcommands[index];
    return NULL;
}

bool program_take_option(const char *word, struct program_settings *settings) {
    for (const struct cli_option *option = options; option->name; option++) {
        const char short_name[] = {'-', option->letter, '\0'};
        if ((option->letter && strcmp(word, short_name) == 0) ||
            (strncmp(word, "--", 2) == 0 && strcmp(word + 2, option->name) == 0))
            return option_apply(option, NULL, settings);
    }
    return false;
}
