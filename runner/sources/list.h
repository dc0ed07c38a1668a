// The sources, in the order in which a run tries them. Each name is a folder here, and a value of --sampler.
#ifndef TICKPROF_SOURCES_LIST_H
#define TICKPROF_SOURCES_LIST_H

// clang-format off
#define SOURCES(X)                                                                                           \
    X(preload, PRELOAD)                                                                                      \
    X(ptrace, PTRACE)
// clang-format on

#define SOURCE_DECLARATION(name, NAME) extern const struct source_type name##_source;
SOURCES(SOURCE_DECLARATION)

#endif
