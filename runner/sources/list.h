// The sources, in the order in which a run tries them. Each name is a folder here.
#ifndef TICKPROF_SOURCES_LIST_H
#define TICKPROF_SOURCES_LIST_H

#define SOURCES(X) X(system) X(pool) X(counters)

#define SOURCE_DECLARATION(name) extern const struct source_type name##_source;
SOURCES(SOURCE_DECLARATION)

#endif
