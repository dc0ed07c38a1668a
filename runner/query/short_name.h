// Shorter forms of the long function names of C++ and Rust. The caller frees each result.
#ifndef TICKPROF_QUERY_SHORT_NAME_H
#define TICKPROF_QUERY_SHORT_NAME_H

#include <stddef.h>

// Forms count from 0. They give up template arguments from the inside out, then parameters and the return
// type.
enum { SHORT_NAME_BARE = 5, SHORT_NAME_FORMS };

char *short_name_form(const char *name, int form);

// What a programmer would type: "ns::sort" for "void ns::sort<int>(int*) const [clone .cold]".
char *short_name_bare(const char *name);

// A bare name without its outer scopes, or of folded functions the first. Escaped as by text_fit.
char *short_name_cut(const char *bare, size_t max_columns);

// The first of all these that fits, escaped. See namesakes.h for names that must stay distinct.
char *short_name_fit(const char *name, size_t max_columns);

// The innermost argument or parameter at an offset, without arguments of its own; or the qualifier there.
char *short_name_part_at(const char *name, size_t offset);

// These point into what they are given: the part of a bare name after its scopes, and a name from its scopes
// on.
const char *short_name_unqualified(const char *bare);
const char *short_name_after_return_type(const char *name);

#endif
