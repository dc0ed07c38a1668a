// The text of --help.
#ifndef TICKPROF_CLI_HELP_H
#define TICKPROF_CLI_HELP_H

#include "cli/subcommand.h"

#include <stdio.h>

void help_print(FILE *out, const struct subcommand *subcommand);

#endif
