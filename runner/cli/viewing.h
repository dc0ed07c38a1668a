// The way from files to output, which `report`, `export` and `diff` share.
#ifndef TICKPROF_CLI_VIEWING_H
#define TICKPROF_CLI_VIEWING_H

#include "output/request.h"

// Starts zeroed.
struct viewing {
    const char *format, *output_path, *function; // As they were given, or NULL.
    string_list paths;
    struct report_options options;
    struct report report;
    struct request request;
    struct error error;
};

// Checks the options against the view, reads the files (without any, the newest), and opens the output.
// False after an error message.
bool viewing_begin(struct viewing *viewing, const struct view *view, char **files);

// Closes the output, and returns the exit status.
int viewing_end(struct viewing *viewing, const struct view *view);

// Both of these, with the view between them.
int viewing_run(struct viewing *viewing, const struct view *view, char **files);

// For output that has no table to say it in.
void viewing_warn_of_scaling(const struct viewing *viewing);

// The `release` of a subcommand whose settings begin with a `struct viewing`.
void viewing_release(void *settings);

#endif
