#include "model/notes.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

const struct note_wording note_damaged = {
    "pool_damaged", "part", "parts",
    "of tickprof's shared memory arrived damaged: a process wrote over it. Samples may be missing."};

void notes_free(struct notes *notes) { VECTOR_FREE(&notes->counted); }

void notes_count(struct notes *notes, const struct note_wording *wording, uint64_t more) {
    if (!more) return;
    VECTOR_EACH (note, &notes->counted) {
        if (strcmp(note->wording.name, wording->name) != 0) continue;
        *note = (struct counted_note){*wording, note->count + more};
        return;
    }
    VECTOR_PUSH(&notes->counted, {*wording, more});
}

void notes_replace(struct notes *notes, const char *old_rest, const struct note_wording *wording,
                   uint64_t count) {
    VECTOR_EACH (note, &notes->counted) {
        if (note->wording.rest != old_rest) continue;
        *note = (struct counted_note){*wording, count};
        return;
    }
    VECTOR_PUSH(&notes->counted, {*wording, count});
}

static char *message_of(const struct note_wording *wording, uint64_t count) {
    if (!wording->one) return memory_copy_string(wording->rest);
    return memory_format("%" PRIu64 " %s %s", count, count == 1 ? wording->one : wording->many,
                         wording->rest);
}

void notes_visit(const struct notes *notes, void (*visit)(void *context, const struct note *note),
                 void *context) {
    VECTOR_EACH (note, &notes->counted) {
        char *message = message_of(&note->wording, note->count);
        visit(context, &(struct note){note->wording.name, message, note->count});
        free(message);
    }
}
