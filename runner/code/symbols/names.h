// From a name in a symbol table to the one that a programmer knows. The caller frees each result.
#ifndef TICKPROF_CODE_SYMBOLS_NAMES_H
#define TICKPROF_CODE_SYMBOLS_NAMES_H

// For C++, Rust and gfortran's modules. NULL where the name is not mangled.
char *symbol_demangle(const char *name);

// Demangled, and without a symbol version.
char *symbol_shown_name(const char *name);

// Without the suffix of a compiler's copy or part of a function, such as ".isra.0" or " [clone .cold]".
char *symbol_without_clone(const char *name);

// Both of these.
char *symbol_source_name(const char *name);

#endif
