#include "output/export/formats.h"

#include "output/html/html.h"

const struct view formats_of_export[] = {
    {"html", "one page that works offline: flame graph, functions, source and timeline", html_print, 0,
     VIEW_OF_MOMENTS | VIEW_OF_STATES | VIEW_OF_SOURCE},
    {"folded", "a line for each stack, root first, with its microseconds: for flame graphs", folded_print,
     KEYS_OF_GROUPS, 0},
    {"pprof", "for `go tool pprof`", pprof_print, 0, VIEW_IS_BINARY},
    {"speedscope", "each thread's samples in the order of time", speedscope_print, 0, VIEW_OF_MOMENTS},
    {"trace", "Chrome trace events: the timeline of processes and threads, for Perfetto", trace_print, 0,
     VIEW_OF_MOMENTS},
    {"callgrind", "for KCachegrind and callgrind_annotate", callgrind_print, 0, 0},
    {0},
};
