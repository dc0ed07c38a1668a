// Shorter forms of the long function names of C++ and Rust. The caller frees each result.
#ifndef TICKPROF_QUERY_SHORT_NAME_H
#define TICKPROF_QUERY_SHORT_NAME_H

#include <stddef.h>

// Escaped as by text_fit. Gives up template arguments from the inside out, then parameters, the return type,
// and last the outer scopes.
char *short_name_fit(const char *name, size_t max_columns);

// What a programmer would type: "ns::sort" for "void ns::sort<int>(int*) const [clone .cold]".
char *short_name_bare(const char *name);

// The part of a bare name after its scopes.
const char *short_name_unqualified(const char *bare);

#endif
