#include "metrics/cpu/loop_extent.h"

#include <sys/param.h>

// A frame that has this much of its root's time is the loop itself, or one of its callers.
#define TRUNK_SHARE 0.95

// The loop has ended if what the ticks found in it, having come back so often, stays away so many times
// longer.
enum { LEAST_RETURNS = 10, ENDING_GAPS = 4 };

struct survey {
    struct catalog *catalog;
    struct map names;     // By location: a hash of its function's name and module.
    struct map totals;    // By stack: the later samples' time in and below it.
    struct map functions; // Those that they have anywhere.
};

static const struct stack_node *node_of(const struct survey *survey, stack_handle stack) {
    return stacks_node(catalog_stacks(survey->catalog), stack);
}

static struct map_key function_of(struct survey *survey, stack_handle stack) {
    location_handle location = node_of(survey, stack)->location;
    uint64_t hash = map_get(&survey->names, MAP_KEY(location, 0));
    if (!hash) {
        struct catalog_location described = catalog_describe(survey->catalog, location);
        hash = map_key_of_string(described.module, described.frames->function).first | 1;
        map_put(&survey->names, MAP_KEY(location, 0), hash);
    }
    return MAP_KEY(hash, 0);
}

static void add_later(struct survey *survey, const struct sample *sample) {
    for (stack_handle stack = sample->stack; stack; stack = node_of(survey, stack)->caller) {
        uint64_t total_ns = map_get(&survey->totals, MAP_KEY(stack, 0));
        if (!total_ns) map_put(&survey->functions, function_of(survey, stack), true);
        map_put(&survey->totals, MAP_KEY(stack, 0), total_ns + (uint64_t)sample->value);
    }
}

// It takes one of the later samples' branches, and from there only enters functions that they have too.
static bool is_of_loop(struct survey *survey, stack_handle stack) {
    uint64_t shared_ns = 0, root_ns = 0;
    if (map_get(&survey->totals, MAP_KEY(stack, 0))) return true;
    for (; stack; stack = node_of(survey, stack)->caller) {
        root_ns = map_get(&survey->totals, MAP_KEY(stack, 0));
        if (!root_ns && !map_get(&survey->functions, function_of(survey, stack))) return false;
        if (!shared_ns) shared_ns = root_ns;
    }
    return (double)shared_ns < TRUNK_SHARE * (double)root_ns;
}

// Goes back for as long as the ticks in the loop outnumber the others.
static size_t find_first_tick(struct survey *survey, const tick_list *ticks) {
    size_t first = ticks->count;
    int lead = 0;
    for (size_t index = first; index-- > 0;) {
        lead += is_of_loop(survey, ticks->items[index].stack) ? 1 : -1;
        if (lead > 0) first = index, lead = 0;
    }
    return first;
}

static size_t count_later(struct survey *survey, const tick_list *ticks, size_t first_tick,
                          const sample_list *later) {
    struct map found = {0};
    for (size_t index = first_tick; index < ticks->count; index++)
        map_put(&found, function_of(survey, ticks->items[index].stack), true);
    size_t end = 0, returns = 0, longest_gap = 0;
    for (size_t count = 1; count <= later->count; count++) {
        if (!map_get(&found, function_of(survey, later->items[count - 1].stack))) continue;
        longest_gap = MAX(longest_gap, count - end);
        end = count;
        returns++;
    }
    map_free(&found);
    return returns >= LEAST_RETURNS && later->count - end > ENDING_GAPS * longest_gap ? end : later->count;
}

struct loop_extent loop_extent_find(struct catalog *catalog, const tick_list *ticks,
                                    const sample_list *later) {
    struct survey survey = {.catalog = catalog};
    VECTOR_EACH (sample, later) add_later(&survey, sample);
    struct loop_extent extent = {.first_tick = find_first_tick(&survey, ticks)};
    extent.later_count = count_later(&survey, ticks, extent.first_tick, later);
    map_free(&survey.names);
    map_free(&survey.totals);
    map_free(&survey.functions);
    return extent;
}
