// The options that `report`, `export` and `diff` share. Their settings are, or begin with, a
// `struct viewing`.
#ifndef TICKPROF_CLI_VIEWING_OPTIONS_H
#define TICKPROF_CLI_VIEWING_OPTIONS_H

#include "cli/subcommand.h"
#include "cli/viewing.h"

// Tables to include. All three subcommands have the first.
extern const struct cli_option viewing_options[], viewing_options_of_tables[], viewing_options_of_pages[];

// The beginnings of two entries, to which each subcommand adds its own values and help.
#define VIEWING_FORMAT_OPTION "format", 'f', "FORMAT", SETS_TEXT(struct viewing, format)
#define VIEWING_GROUP_BY_OPTION "group-by", .take = viewing_take_keys

#define VIEWING_HELP_OF_KEYS                                                                                 \
    "function, line, file, module, thread, process, command, rank,\n"                                        \
    "task or mode; or several, with commas"

bool viewing_take_keys(void *settings, const char *text);

// Sets the page's format to text, CSV or JSON. `others` lists what else the subcommand takes, for the
// message. False after an error message.
bool viewing_choose_table_format(struct viewing *viewing, const char *others);

#endif
