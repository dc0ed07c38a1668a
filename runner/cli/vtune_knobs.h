// The NAME=VALUE of VTune's -knob. One that asks for what tickprof does anyway is accepted.
#ifndef TICKPROF_CLI_VTUNE_KNOBS_H
#define TICKPROF_CLI_VTUNE_KNOBS_H

#include "domain/analysis.h"

struct vtune_knobs {
    const char *interval; // In a text that was given; or NULL.
    bool samples_by_hardware;
    const char *about_heap; // The name of a knob that needs a memory analysis; or NULL.
};

// Each returns false after an error message.
bool vtune_knobs_take(struct vtune_knobs *knobs, const char *text);
bool vtune_knobs_check(const struct vtune_knobs *knobs, const char *analyses);

#endif
