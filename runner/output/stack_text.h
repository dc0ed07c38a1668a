// A wait's stack as one phrase. The caller frees each result.
#ifndef TICKPROF_OUTPUT_STACK_TEXT_H
#define TICKPROF_OUTPUT_STACK_TEXT_H

#include "query/report.h"

// The nearest callers, for people: "parse (parse.c:12) < main". Skips the wrappers of C++'s and Rust's
// libraries.
char *stack_text_callers(const struct report *report, uint32_t stack_id);

// The same, for a view that does not show the innermost frame itself.
char *stack_text_place(const struct report *report, uint32_t stack_id);

// Every frame, the outermost first, with ';' between them.
char *stack_text_folded(const struct report *report, uint32_t stack_id);

// A lock's own name, or else where it came from.
char *stack_text_lock(const struct report *report, uint32_t lock_id);

#endif
