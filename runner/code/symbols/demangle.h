// libiberty's demanglers for C++ and Rust, with bounds that no name can break: a short one may stand for
// gigabytes of text, and a long one needs more stack than a thread has.
#ifndef TICKPROF_CODE_SYMBOLS_DEMANGLE_H
#define TICKPROF_CODE_SYMBOLS_DEMANGLE_H

// The caller frees the result. NULL where the name is not mangled, or beyond the bounds. In a huge one,
// deeply nested template arguments are left out, and a hash stands for them.
char *demangle(const char *name);

#endif
