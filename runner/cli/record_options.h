// The options of `tickprof record`.
#ifndef TICKPROF_CLI_RECORD_OPTIONS_H
#define TICKPROF_CLI_RECORD_OPTIONS_H

#include "cli/subcommand.h"
#include "session/options.h"

struct record_settings {
    struct session_options session;
    string_list excluded, search_folders;
    double interval_ms; // Zero for the default.
    bool quiet;
};

extern const struct cli_option record_options[];

// Whether the options go together, and with a command or without one. False after an error message.
bool record_options_check(const struct session_options *session);

#endif
