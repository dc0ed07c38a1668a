// Reads a command line by a table of options.
#ifndef TICKPROF_CLI_OPTIONS_H
#define TICKPROF_CLI_OPTIONS_H

#include "cli/subcommand.h"

typedef VECTOR(const struct cli_option *) option_list;

// The option that every subcommand has.
extern const struct cli_option option_help;

// The options of a table, which may be NULL, and of those that it includes. Free it with VECTOR_FREE.
option_list options_list(const struct cli_option *table);

// Sets the option's field or calls its function. False after an error message.
bool option_apply(const struct cli_option *option, const char *value, void *settings);

enum options_outcome { OPTIONS_TAKEN, OPTIONS_ASK_FOR_HELP, OPTIONS_REFUSED };

// `words` starts with the subcommand's name, ends with NULL, and is reordered. Stops at --help, or after an
// error message. Once a process, as getopt keeps its state.
enum options_outcome options_parse(const struct subcommand *subcommand, char **words, void *settings,
                                   char ***operands);

#endif
