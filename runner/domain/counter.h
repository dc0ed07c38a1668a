// The kernel's perf events, which --event names. Here they are counters, since an event is what a source
// reports.
#ifndef TICKPROF_DOMAIN_COUNTER_H
#define TICKPROF_DOMAIN_COUNTER_H

#include "base/error.h"
#include "domain/figure_names.h"
#include "domain/metric.h"

#include <stddef.h>
#include <stdint.h>

enum { COUNTER_MAX = 32, COUNTER_NAME_SIZE = 32 };

struct counter {
    char name[COUNTER_NAME_SIZE];  // perf's, and its metric's: "page-faults", "r1c2".
    char title[COUNTER_NAME_SIZE]; // "Page faults".
    uint32_t type;                 // As in perf_event_attr...
    uint64_t config;               // ...like this.
    bool is_user_only;             // What happens in the kernel is not counted.

    // The source sets these. A counter that is not sampled gives only a figure.
    bool is_sampled;
    struct metric metric;
};

struct counter_list {
    struct counter items[COUNTER_MAX];
    size_t count;
};

// The names of notes. The first follows a counter's name.
#define NOTE_SUFFIX_SCALED "_scaled"
#define NOTE_USER_ONLY "events_of_user_mode"

// Takes any of perf's names for it, in any case, and with `_` for `-`. False if there is none such.
bool counter_find(const char *name, struct counter *counter);

// Adds names with commas between them, each perhaps with ":u". One that the list has is not added again.
bool counter_list_parse(struct counter_list *list, const char *names, struct error *error);

// Where the list has the same event; or its count.
size_t counter_list_index(const struct counter_list *list, const struct counter *counter);

// The names of the hardware and software events in turn, from index 0, and then NULL.
const char *counter_generic_name(size_t index);

bool counter_needs_pmu(const struct counter *counter);
bool counter_is_clock(const struct counter *counter);
bool counter_is_of_kernel_only(const struct counter *counter); // In user mode it stays at zero.

// Whether a runtime's frames can be had for it: see metrics/counters/escorts.h. The second takes NULL.
bool counter_has_escort(const struct counter *counter);
bool counter_list_has_escort(const struct counter_list *list);

// The counter of a figure from FIGURE_FIRST_OF_PMU on, and the reverse, which gives FIGURE_COUNT for none.
struct counter counter_of_figure(enum figure figure);
enum figure counter_figure(const struct counter *counter);

#endif
