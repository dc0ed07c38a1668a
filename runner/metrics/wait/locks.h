// The locks of a program, and other objects that its threads wait on.
#ifndef TICKPROF_METRICS_WAIT_LOCKS_H
#define TICKPROF_METRICS_WAIT_LOCKS_H

#include "metrics/ops.h"
#include "sources/wait_events.h"

struct known_lock {
    struct lock lock;
    bool is_published; // The sink has it.
    bool is_signal;    // ITT's words for it say that it is no lock, but a barrier or the like.
    uint64_t origin;
    uint64_t turn_ns; // When it was last seen to change hands...
    int turn_tid;     // ...and who got it then, or zero where it was released.
};

// Publishes it. It lasts until the program ends. NULL for an address of zero.
struct known_lock *locks_get(const struct metric_context *context, struct program *program, uint64_t address,
                             uint64_t origin);

// Comes before locks_get for a GIL, which so has its name even where events were lost.
void locks_note_gil(const struct metric_context *context, struct program *program, uint64_t address);

// The first stack names a lock that has no better name.
void locks_note_use(const struct metric_context *context, struct known_lock *known, stack_handle stack);

void locks_on_name(const struct metric_context *context, struct program *program,
                   const struct lock_name_event *named);
void locks_free(const struct metric_context *context, struct program *program);

#endif
