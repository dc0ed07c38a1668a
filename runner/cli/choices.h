// The words that a value or an operand can be.
#ifndef TICKPROF_CLI_CHOICES_H
#define TICKPROF_CLI_CHOICES_H

#include "base/vector.h"

#include <stdbool.h>

struct choice {
    const char *name;
    const char *purpose; // May be NULL, unless the choices have a heading.
    int code;            // What it stands for.
    bool needs_name;     // The next operand is a name that only the user knows.
};

typedef VECTOR(struct choice) choice_list;

// Those of `table` and then those of `list`; either may be NULL.
struct choices {
    const struct choice *table;      // Ends with a zeroed entry.
    void (*list)(choice_list *list); // Adds words that another module's table defines.
    const char *heading;             // If it is set, the help has a section of them.
};

// Free it with VECTOR_FREE.
choice_list choices_list(const struct choices *choices);

// Looks for a name in any case. False if there is none such, or `name` is NULL.
bool choices_find(const struct choices *choices, const char *name, struct choice *found);

// The names as in "a, b or c", where `last_separator` is " or ". The caller frees it.
char *choices_join(const struct choices *choices, const char *last_separator);

// Prints "OPTION takes a, b or c, not 'NAME'", and returns false.
bool choices_refuse(const struct choices *choices, const char *option, const char *name);

#endif
