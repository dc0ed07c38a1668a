// Which code in one profile is the same as which in another, though it may have been rebuilt or renamed.
#ifndef TICKPROF_OUTPUT_DIFF_MATCHING_H
#define TICKPROF_OUTPUT_DIFF_MATCHING_H

#include "query/groups.h"

enum side { BEFORE, AFTER, SIDE_COUNT };

enum { KEYS_OF_DIFF = KEY_FUNCTION | KEY_FILE | KEY_MODULE | KEY_COMMAND };

// A group of code has members from both sides. A group of context is of one side.
struct matching {
    const struct report *report;
    enum key key;
    struct map sides_of_names; // From a module's name to a bit for each side that has it.
    uint8_t *sides_of_modules; // The same by id, and so by build.
    struct groups groups;
};

void matching_build(struct matching *matching, const struct report *report, enum key key);
void matching_free(struct matching *matching);

enum side matching_side_of(const struct report *report, uint32_t thread_id);

// What the members of a group have in common. The caller frees it.
char *matching_label(const struct matching *matching, uint32_t group);

#endif
