// Counts what was lost, cut short or left out, and words it for the user.
#ifndef TICKPROF_MODEL_NOTES_H
#define TICKPROF_MODEL_NOTES_H

#include "base/vector.h"

#include <stdint.h>

// A constant, which lies beside the code that counts it. The message is the count, `one` or `many`, and
// `rest`. Without `one` it is `rest` alone.
struct note_wording {
    const char *name; // Stable, for scripts.
    const char *one, *many, *rest;
};

// For whatever finds an event impossible.
extern const struct note_wording note_damaged;

// A zeroed one is empty.
struct notes {
    VECTOR(struct counted_note {
        struct note_wording wording;
        uint64_t count;
    })
    counted;
};

void notes_free(struct notes *notes);

// Adds to the count of the note of that name. The texts must last; the latest wording holds.
void notes_count(struct notes *notes, const struct note_wording *wording, uint64_t more);

// For a note that is worded anew: takes the place of the one whose `rest` is at that address, if there is
// one.
void notes_replace(struct notes *notes, const char *old_rest, const struct note_wording *wording,
                   uint64_t count);

struct note {
    const char *name, *message;
    uint64_t count;
};

void notes_visit(const struct notes *notes, void (*visit)(void *context, const struct note *note),
                 void *context);

#endif
