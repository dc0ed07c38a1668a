// Why allocations are missing from a profile, in which programs, and the words for that.
#ifndef TICKPROF_METRICS_UNSEEN_CAUSES_H
#define TICKPROF_METRICS_UNSEEN_CAUSES_H

#include "sink/sink.h"

enum unseen_cause {
    UNSEEN_NONE,

    // The program has no hooks.
    UNSEEN_NOT_SAMPLED,
    UNSEEN_STATIC,
    UNSEEN_MUSL,
    UNSEEN_ATTACHED,
    UNSEEN_PLACED,
    UNSEEN_CUT_OFF,

    // A part of it has its own allocator.
    UNSEEN_GO,
    UNSEEN_JAVA,
    UNSEEN_V8,
    UNSEEN_PYTHON,
    UNSEEN_FREE_THREADED,
    UNSEEN_SANITIZER,
    UNSEEN_JEMALLOC,
    UNSEEN_TCMALLOC,
    UNSEEN_MIMALLOC,
    UNSEEN_RUST,
    UNSEEN_OWN_MALLOC,
    UNSEEN_BREAK,
    UNSEEN_DLMOPEN,

    UNSEEN_MANY_MAPPINGS,
    UNSEEN_SPARSE,
    UNSEEN_RESIDENT,
    UNSEEN_CAUSE_COUNT
};

enum { UNSEEN_MAX_NAMES = 3 };

// A zeroed one is empty.
struct unseen_notes {
    struct unseen_programs {
        char *names[UNSEEN_MAX_NAMES];
        bool has_more;
        uint64_t count;
    } of_cause[UNSEEN_CAUSE_COUNT];
};

void unseen_notes_free(struct unseen_notes *notes);

// Counts one more program. `remark` stands in parentheses behind its name, and may be NULL.
void unseen_notes_add(struct unseen_notes *notes, enum unseen_cause cause, const char *program,
                      const char *remark);

// Whether any of them names that program, without a remark.
bool unseen_notes_name(const struct unseen_notes *notes, const char *program);

void unseen_notes_put(const struct unseen_notes *notes, struct sink *sink);

#endif
