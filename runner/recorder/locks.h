// The locks of a program, and other objects that its threads wait on.
#ifndef TICKPROF_RECORDER_LOCKS_H
#define TICKPROF_RECORDER_LOCKS_H

#include "recorder/model.h"

struct lock {
    struct lock_row row; // Owns its name.
    uint64_t origin;
    uint64_t turn_ns; // When it was last seen to change hands...
    int turn_tid;     // ...and who got it then, or zero where it was released.
    bool is_signal;   // ITT's words for it say that it is no lock, but a barrier or the like.
};

// Gives it its row. It lasts until the program ends. NULL for an address of zero.
struct lock *locks_get(struct recorder *recorder, struct program *program, uint64_t address, uint64_t origin);

// The first stack names a lock that has no better name.
void locks_note_use(struct recorder *recorder, struct lock *lock, uint32_t stack_id);

void locks_on_name(struct recorder *recorder, struct program *program, const struct wire_lock_name *named);
void locks_free(struct program *program);

#endif
