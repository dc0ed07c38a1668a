// tickprof as a whole: its own options, and its subcommands.
#ifndef TICKPROF_CLI_PROGRAM_H
#define TICKPROF_CLI_PROGRAM_H

#include "cli/subcommand.h"

struct program_settings {
    bool wants_help, wants_version;
};

// Has no name and no `run`. Its first operand is a subcommand.
extern const struct subcommand program_overview;

// NULL if there is none of that name.
const struct subcommand *program_find_subcommand(const char *name);

// Applies the word if it is one of the program's own options. These are not abbreviated, since VTune's
// options stand in the same position.
bool program_take_option(const char *word, struct program_settings *settings);

#endif
