// The stages of a recording, and what each passes on to the others.
#ifndef TICKPROF_RECORDER_STAGES_H
#define TICKPROF_RECORDER_STAGES_H

#include "metrics/metrics.h"

struct stages {
    struct model model;
    struct resolver *resolver;
    struct metrics *metrics;
    struct sink *sink;
    const struct metric *cpu; // That of the accounts' labels.
};

// The stages must stay at their address.
struct model_observer stages_observer(struct stages *stages);
struct resolver_listener stages_listener(struct stages *stages);

// Gives an event to the stage whose business it is.
void stages_take_event(struct stages *stages, struct event *event);

#endif
