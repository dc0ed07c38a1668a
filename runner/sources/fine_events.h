// How the recorder has one thread moved to the fine clock, and hears what became of that.
//
// A metric's `answer` adds an order to the batch's `fine_orders`. One EVENT_FINE_CLOCK of that thread follows
// in a later batch, unless the thread ends first. From then on its user time comes in samples with `is_fine`,
// and a tick is a sample only where it finds the kernel. A move lasts until the thread ends or calls exec.
#ifndef TICKPROF_SOURCES_FINE_EVENTS_H
#define TICKPROF_SOURCES_FINE_EVENTS_H

#include "base/error.h"

#include <stdint.h>

struct fine_order {
    uint64_t process_id;
    int tid;       // In the process's own namespace.
    int outer_pid; // The process's, as the runner sees it. Zero where unknown.
    double duty;   // The share of the time in which the thread runs, from 0 to 1. The period follows from it.
    bool sleeps;
};

// The detail of an EVENT_FINE_CLOCK.
struct fine_answer {
    bool was_ordered; // Otherwise a thread has asked for a clock itself and got none, or has lost it.
    bool is_moved;
    struct error cause; // If not: words that follow a colon.
};

#endif
