// Where a subcommand's result goes.
#ifndef TICKPROF_CLI_OUTPUT_H
#define TICKPROF_CLI_OUTPUT_H

#include "output/page.h"

// The width of the terminal behind `out`, or 0 if it is none.
size_t output_columns(FILE *out);

// Points a page at `out`, and says what that can show.
void output_describe(FILE *out, struct page *page);

// Makes a closed pipe or a limit on file size an error of the write, rather than the end of tickprof.
void output_survive_failed_writes(void);

// Closes `out`, which is the file `path` or with NULL standard output, and returns the exit status: a write
// that failed is an error, unless the reader of a pipe merely had enough.
int output_finish(FILE *out, const char *path);

#endif
