// Counts what was lost, cut short or left out, and words it for the profile.
#ifndef TICKPROF_RECORDER_NOTES_H
#define TICKPROF_RECORDER_NOTES_H

#include "base/vector.h"
#include "recorder/suspects.h"
#include "store/write/writer.h"
#include "wire/records.h"

enum note {
    NOTE_SAMPLES_DROPPED,
    NOTE_EVENTS_DROPPED,
    NOTE_DAMAGED,
    NOTE_STRAY_EVENTS,
    NOTE_STACK_CUT,
    NOTE_STACK_UNKNOWN_CODE,
    NOTE_STACK_NO_RULE,
    NOTE_STACK_TOO_DEEP,
    NOTE_UNSEEN_CHILDREN,
    NOTE_UNEXPLAINED_TIME,
    NOTE_END_UNSEEN,
    NOTE_UNNAMED_CODE,
    NOTE_JIT_MALFORMED,
    NOTE_JIT_FILE_REFUSED,
    NOTE_TASKS_DROPPED,
    NOTE_TASKS_THINNED,
    NOTE_TASKS_UNNAMED,
    NOTE_TRACER_MISSED,
    NOTE_WAITS_MIXED,
    NOTE_LOCKS_MIXED,
    NOTE_FIRST_GAP, // One for each wire_gap_cause, in its order.
    NOTE_COUNT = NOTE_FIRST_GAP + WIRE_GAP_COUNT
};

struct notes {
    uint64_t counts[NOTE_COUNT], written[NOTE_COUNT];
    VECTOR(struct note_row) named;
    struct suspects suspects;
};

// For a note that brings its own wording. Both strings must last.
void notes_count_named(struct notes *notes, const char *name, const char *message);

// Writes those that have changed.
void notes_write(struct notes *notes, struct writer *writer, uint32_t run_id);

// Why a program was not sampled, as words that follow "it". NULL for WIRE_SAMPLED.
const char *notes_verdict_text(enum wire_verdict verdict);

#endif
