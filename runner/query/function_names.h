// What a report calls its functions. Those of one binary that have the same name, such as static ones in two
// files, get their definitions as a tag: "parse [json.c]", "main::{{closure}} [main.rs:12]".
#ifndef TICKPROF_QUERY_FUNCTION_NAMES_H
#define TICKPROF_QUERY_FUNCTION_NAMES_H

#include "query/namesakes.h"
#include "store/profile.h"

struct function_name {
    const char *plain; // As it is stored.
    bool tags_file;    // One of that name is in another file.
};

// Zeroed, it is empty.
struct function_names {
    VECTOR(struct function_name) by_index;
    struct namesakes *namesakes;
};

// Adds the tags to the profile's own rows.
void function_names_settle(struct function_names *names, struct profile *profile);
void function_names_free(struct function_names *names);

// Adds a function's name without its tag, and those of the functions that are folded into it.
void function_names_list(const struct function_names *names, const struct profile *profile,
                         uint32_t function_id, string_list *list);

// Whether `name` is one of those, or the one with the tag.
bool function_names_include(const struct function_names *names, const struct profile *profile,
                            uint32_t function_id, const char *name);

// A name that another build has too: without a line, or the suffix of a clone. The caller frees it.
char *function_names_lasting(const struct function_names *names, const struct profile *profile,
                             uint32_t function_id);

#endif
