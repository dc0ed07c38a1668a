// The summary with which `record` ends.
#ifndef TICKPROF_CLI_SUMMARY_H
#define TICKPROF_CLI_SUMMARY_H

// Prints the summary of a profile to stderr, or why it cannot be read.
void cli_print_summary(char *path, const char *metric); // NULL for the usual one.

#endif
