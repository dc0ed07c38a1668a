// Messages to the user, and exit statuses. Only this folder prints the one or decides the other.
#ifndef TICKPROF_CLI_MESSAGES_H
#define TICKPROF_CLI_MESSAGES_H

#include <stdbool.h>

// As in env(1) and timeout(1).
enum { EXIT_TICKPROF_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

// Prints "tickprof: ", the message made safe for a terminal, and a newline to stderr.
void cli_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same; returns EXIT_TICKPROF_FAILED.
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same; returns false.
bool cli_refuse(const char *format, ...) __attribute__((format(printf, 1, 2)));

// From now on, this process fails with a message when it runs out of memory.
void cli_watch_memory(void);

// Takes a combiner's `repeated`.
void cli_warn_of_repetition(const char *const *paths);

#endif
