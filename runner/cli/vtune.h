// VTune's command lines, turned into ours. docs/from-vtune.md is the table.
#ifndef TICKPROF_CLI_VTUNE_H
#define TICKPROF_CLI_VTUNE_H

#include "base/vector.h"

#include <stdbool.h>

bool vtune_is_option(const char *word);

// Fills `line` with our words, from the subcommand to a final NULL. False after an error message.
bool vtune_translate(char **words, string_list *line);

#endif
