// The line of progress that `record` and `symbolize` show.
#ifndef TICKPROF_CLI_PROGRESS_H
#define TICKPROF_CLI_PROGRESS_H

// Keeps one line up to date on a terminal, and with NULL removes it.
void progress_show(const char *activity);

#endif
