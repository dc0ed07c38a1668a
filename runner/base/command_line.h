// Arguments as one line that a shell would read back.
#ifndef TICKPROF_BASE_COMMAND_LINE_H
#define TICKPROF_BASE_COMMAND_LINE_H

#include "wire/records.h"

// Free the results. `arguments` ends with NULL.
char *command_line_join(char *const *arguments);
char *command_line_of(const struct wire_program *program);

#endif
