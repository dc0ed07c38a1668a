// Shortens the names of a report's functions so that they stay distinct. Overloads and instances of a
// template keep what they differ in: "Table::put [double]". Where even that has no room they are numbered:
// "put~2".
#ifndef TICKPROF_QUERY_NAMESAKES_H
#define TICKPROF_QUERY_NAMESAKES_H

#include <stddef.h>

struct namesakes;

struct namesakes *namesakes_create(void);
void namesakes_free(struct namesakes *namesakes);

// Borrows the name. What follows its first `length` bytes is a tag in brackets. All names come before the
// first question.
void namesakes_add(struct namesakes *namesakes, const char *name, size_t length);

// Both take any text, and `namesakes` may be NULL. The caller frees the result. The first is escaped.
char *namesakes_fit(struct namesakes *namesakes, const char *name, size_t max_columns);
char *namesakes_brief(struct namesakes *namesakes, const char *name);

#endif
