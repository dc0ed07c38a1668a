#include "output/export/formats.h"

#include "output/html/html.h"

const struct view formats_of_export[] = {
    {"html", "one page that works offline: flame graph, functions, source and timeline", .print = html_print,
     .traits = VIEW_OF_TIMELINE | VIEW_OF_STATES | VIEW_OF_SOURCE | VIEW_OF_HEAP},
    {"folded", "a line for each stack, root first, with its microseconds, bytes or calls: for flame graphs",
     .print = folded_print, .keys = KEYS_OF_GROUPS},
    {"pprof", "for `go tool pprof`", .print = pprof_print, .traits = VIEW_IS_BINARY | VIEW_OF_HEAP},
    {"speedscope", "each thread's samples in the order of time", .print = speedscope_print,
     .traits = VIEW_OF_TIMELINE},
    {"trace", "Chrome trace events: the timeline of processes and threads, for Perfetto",
     .print = trace_print, .traits = VIEW_OF_TIMELINE | VIEW_JOINS_NAMES | VIEW_OF_HEAP},
    {"callgrind", "for KCachegrind and callgrind_annotate", .print = callgrind_print},
    {0},
};
