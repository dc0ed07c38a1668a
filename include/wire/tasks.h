// Named work that a program announces through tickprof.h or ITT.
//
// Totals lie in the pool, where the whole tree adds to them, so they stay exact at any rate and through any
// death. Single instances travel as events, and are thinned out.
#ifndef TICKPROF_WIRE_TASKS_H
#define TICKPROF_WIRE_TASKS_H

#include "wire/records.h"

#include <stdatomic.h>

enum wire_task_kind {
    WIRE_TASK,
    WIRE_REGION,
    WIRE_FRAME,
    WIRE_EVENT,
    WIRE_MARK,
    WIRE_COUNTER,
    WIRE_TASK_KIND_COUNT
};

enum {
    WIRE_TASK_SLOTS = 2048,   // The first of each kind takes the names that find no room.
    WIRE_MAX_OPEN_TASKS = 16, // In one sample.
    WIRE_MAX_TASK_DOMAIN = 68,
};

#define WIRE_OTHER_TASKS "[other names]"

// Both texts end with a NUL.
struct wire_task_name {
    uint32_t kind;
    char domain[WIRE_MAX_TASK_DOMAIN], name[WIRE_MAX_NAME];
};

struct wire_task_slot {
    _Atomic uint64_t key; // Claims the slot. The slot's bit in the pool says that `name` is written.
    _Atomic uint64_t count, elapsed_ns, first_ns;
    _Atomic uint64_t min_complement; // So that zero means none yet.
    union {
        _Atomic uint64_t max_ns;
        _Atomic double value; // Of a counter.
    };
    struct wire_task_name name;
};

_Static_assert(sizeof(struct wire_task_slot) == 256, "wire layout");

// One instance, which stands for `weight` of them.
struct wire_span {
    struct wire_record record;
    uint64_t key, start_ns, duration_ns, weight;
    double value;
};

// A number that was merely added to a seed would cancel against the first byte or word that follows.
static inline uint64_t wire_hash_number(uint64_t hash, uint64_t number) {
    return wire_hash(hash, &number, sizeof number);
}

static inline uint64_t wire_hash_text(uint64_t hash, const char *text, size_t room) {
    for (size_t index = 0; index + 1 < room && text[index]; index++)
        hash = (hash ^ (uint8_t)text[index]) * 0x100000001b3U;
    return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U + 1;
}

// Never zero. Only as much of each text counts as a wire_task_name holds.
static inline uint64_t wire_task_key(uint32_t kind, const char *domain, const char *name) {
    uint64_t hash = wire_hash_text(wire_hash_number(0, kind), domain, WIRE_MAX_TASK_DOMAIN);
    return wire_hash_text(hash, name, WIRE_MAX_NAME) | 1;
}

#endif
