// What the subcommands share. Only this folder prints messages or decides an exit status.
#ifndef TICKPROF_CLI_CLI_H
#define TICKPROF_CLI_CLI_H

#include "base/vector.h"
#include "store/rows.h"

#include <stdbool.h>

// As in env(1) and timeout(1).
enum { EXIT_TICKPROF_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// Each takes the arguments from its own name on, and returns the exit status.
int cli_record(int argc, char **argv);
int cli_report(int argc, char **argv);
int cli_export(int argc, char **argv);
int cli_control(int argc, char **argv);
int cli_diff(int argc, char **argv);
int cli_merge(int argc, char **argv);
int cli_symbolize(int argc, char **argv);
int cli_doctor(int argc, char **argv);

// Turns VTune's arguments into ours, from the subcommand to a final NULL. False after an error message.
bool cli_translate_vtune(char **words, string_list *line);
bool cli_is_vtune_option(const char *word);

// Prints "tickprof: ", the message made safe for a terminal, and a newline to stderr.
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same; returns EXIT_TICKPROF_FAILED.
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// For a '?' or ':' from getopt_long, whose short options start with ':': names the option and points to
// `tickprof COMMAND --help`. Returns EXIT_TICKPROF_FAILED.
int cli_bad_option(int result, char **argv);

// Prints the summary of a profile to stderr, or why it cannot be read.
void cli_print_summary(char *path);

// Says what is wrong with an option's folder, if anything.
bool cli_check_folder(const char *option, const char *path);

// Takes a combiner's `repeated`.
void cli_warn_of_repetition(const char *const *paths);

#endif
