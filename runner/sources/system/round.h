// One round of draining all CPUs' rings. Their records are put in order of time, since a process may fork on
// one CPU, map its code on a second and be sampled on a third.
#ifndef TICKPROF_SOURCES_SYSTEM_ROUND_H
#define TICKPROF_SOURCES_SYSTEM_ROUND_H

#include "common/bare/range.h"
#include "sources/system/census.h"
#include "sources/system/cpu_events.h"

// Its owner sets the first group. The rest starts zeroed.
struct rounds {
    struct cpu_events *events;
    struct census *census;
    uint64_t start_ns; // Of the run.

    // The kernel's code that handles soft interrupts. The idle task's samples count only below it.
    struct range soft_interrupts;

    VECTOR(struct report) reports;
    VECTOR(struct last_exit) last_exits; // By CPU.
    uint64_t lost_in_rings, told_lost, dropped;
};

// As a source's `drain`.
double rounds_drain(struct rounds *rounds, const struct drain_limits *limits, struct batch *batch);
void rounds_free(struct rounds *rounds);

#endif
