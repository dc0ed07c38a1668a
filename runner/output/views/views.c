#include "output/views/views.h"

static const struct view_subject waiting = {"waiting", {METRIC_NAME_WAIT, METRIC_NAME_WALL}};
static const struct view_subject running = {"running threads", {METRIC_NAME_CPU, METRIC_NAME_WALL}};
static const struct view_subject use_of_time = {"where the time went",
                                                {METRIC_NAME_CPU, METRIC_NAME_WAIT, METRIC_NAME_WALL}};
static const struct view_subject of_heap = {"the heap", {METRIC_NAME_LEAKED}};

const struct view views_of_report[] = {
    {"summary", "the run, its top ten functions, and anything that was missed", .print = summary_print,
     .keys = KEYS_OF_GROUPS, .traits = VIEW_TELLS_STATE | VIEW_CHOOSES_FRAMES | VIEW_OF_HEAP},
    {"hotspots", "every function, with its own time and the time with its callees", .print = hotspots_print,
     .keys = KEYS_OF_GROUPS},
    {"top-down", "the tree of calls, from each thread's entry point", .print = top_down_print,
     .keys = KEYS_OF_GROUPS},
    {"bottom-up", "the hottest functions, each with the tree of its callers", .print = bottom_up_print,
     .keys = KEYS_OF_GROUPS},
    {"callers", "the callers and callees of FUNCTION", .print = callers_print, .keys = KEYS_OF_FUNCTIONS,
     .traits = VIEW_OF_FUNCTION},
    {"source", "the source of FUNCTION, with the time of each line", .print = source_print,
     .traits = VIEW_OF_FUNCTION | VIEW_OF_SOURCE},
    {"asm", "the instructions of FUNCTION, with the time of each", .print = asm_print,
     .traits = VIEW_OF_FUNCTION | VIEW_OF_BINARY},
    {"snapshot", "cores, memory and I/O of the whole run, and where to look first", .print = snapshot_print,
     .traits = VIEW_TELLS_STATE | VIEW_OF_HEAP, .subject = &use_of_time},
    {"processes", "the tree of processes, with like commands as one row", .print = processes_print,
     .keys = KEY_PROCESS | KEY_COMMAND},
    {"threads", "every thread, with its time and its hottest function", .print = threads_print},
    {"modules", "every executable and library", .print = modules_print, .keys = KEYS_OF_CONTEXT},
    {"tasks", "tasks, regions, frames, marks and counters, from tickprof.h and ITT", .print = tasks_print},
    {"locks", "contended locks, with who waited and who held them", .print = locks_print,
     .traits = VIEW_OF_OWN_METRIC | VIEW_OF_LOCKS, .subject = &waiting},
    {"waits", "time off the CPU, by stack and kind", .print = waits_print, .keys = KEYS_OF_CONTEXT,
     .subject = &waiting},
    {"concurrency", "how many threads ran at once, and what ran alone", .print = concurrency_print,
     .traits = VIEW_OF_TIMELINE | VIEW_JOINS_NAMES | VIEW_OF_OWN_METRIC, .subject = &running},
    {"memory", "the heap's peak, what was never freed, and who allocates most", .print = memory_print,
     .keys = KEYS_OF_CONTEXT & ~KEY_MODE, .traits = VIEW_OF_HEAP | VIEW_OF_SITES | VIEW_OF_OWN_METRIC,
     .subject = &of_heap},
    {"data", "the variables, heap blocks, stacks and files that the time went to", .print = data_print,
     .traits = VIEW_OF_DATA},
    {"events", "the counts of each sampled event, and their ratios, for every function",
     .print = events_print, .keys = KEYS_OF_GROUPS},
    {0},
};
