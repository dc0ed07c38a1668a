// Sums unsampled time by cause, and words the note that tells the user who lost it, why, and what helps.
#ifndef TICKPROF_MODEL_UNSAMPLED_NOTE_H
#define TICKPROF_MODEL_UNSAMPLED_NOTE_H

#include "model/notes.h"
#include "model/objects.h"
#include "model/run.h"

enum { UNSAMPLED_OWNERS = 8, UNSAMPLED_NAME_BYTES = 64 };

// A zeroed one is empty.
struct unsampled_note {
    struct unsampled_sum {
        uint64_t cpu_ns;

        // The programs with the most, by name. A newcomer takes over the least one's rank, not its time.
        struct unsampled_owner {
            char program[UNSAMPLED_NAME_BYTES], thread[UNSAMPLED_NAME_BYTES];
            char *not_sampled;
            uint64_t cpu_ns, other_threads_ns, rank_ns;
        } owners[UNSAMPLED_OWNERS];
    } causes[CAUSE_COUNT];

    uint64_t unexplained_programs; // That have lost much of their own time, and have not said why.
    char *message;
};

void unsampled_note_free(struct unsampled_note *note);

void unsampled_note_add(struct unsampled_note *note, const struct thread *thread, enum unsampled_cause cause,
                        uint64_t cpu_ns);

// For time that the thread has lost by missing ticks.
void unsampled_note_take_back(struct unsampled_note *note, const struct thread *thread, uint64_t cpu_ns);

// Sets the note, if there is an unexplained program or unsampled time is over 5% of `total_ns`.
void unsampled_note_update(struct unsampled_note *note, struct notes *notes, const struct run *run,
                           uint64_t total_ns);

#endif
