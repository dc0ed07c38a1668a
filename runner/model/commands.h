// What a program is called, and its command as a line for a shell. The caller frees each result.
#ifndef TICKPROF_MODEL_COMMANDS_H
#define TICKPROF_MODEL_COMMANDS_H

#include "sources/event.h"

// The last part of the path.
char *command_name_of_path(const char *path);

// The same, but a program that is started through the loader goes by its own name. `arguments` ends with
// NULL.
char *command_name(const char *path, char *const *arguments);
char *command_name_of_event(const struct program_event *program);

char *command_line_of_event(const struct program_event *program);

#endif
