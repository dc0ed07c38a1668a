// Arguments as one line that a shell would read back.
#ifndef TICKPROF_BASE_COMMAND_LINE_H
#define TICKPROF_BASE_COMMAND_LINE_H

// Free the result. `arguments` ends with NULL.
char *command_line_join(char *const *arguments);

#endif
