// Choosing samples by --filter, and functions by name.
#ifndef TICKPROF_QUERY_FILTER_H
#define TICKPROF_QUERY_FILTER_H

#include "query/keys.h"

// A key of code tests the innermost frame: the code that was running.
struct filter {
    enum key key;
    bool excludes;
    const char *pattern; // A glob, or the very text.
};

// A sample must match one of the patterns that include, for each key that has such, and none that excludes.
typedef VECTOR(struct filter) filter_list;

// Takes "KEY=GLOB" or "KEY!=GLOB", and borrows it.
bool filter_parse(const char *text, struct filter *filter, struct error *error);

// Fails where a pattern that includes matches nothing in the profile, which is most likely a slip.
bool filter_apply(struct report *report, const filter_list *filters, struct error *error);

// Whether a subject passes those filters that have one of these keys.
bool filter_admits(const struct report *report, const filter_list *filters, unsigned keys,
                   struct subject subject);

// Whether an instance of a task is in the report's period, and passes the filters of context.
bool filter_admits_span(const struct report *report, const filter_list *filters, const struct span_row *span);

// By function id, whether it has that name or, if none has, matches it as a pattern. The caller frees it.
// NULL where there is no such function.
bool *filter_find_functions(const struct report *report, const char *pattern, struct error *error);

#endif
