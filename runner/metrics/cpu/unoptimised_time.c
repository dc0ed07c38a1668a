#include "metrics/cpu/unoptimised_time.h"

#include "arch/unoptimised.h"
#include "base/clock.h"
#include "base/memory.h"
#include "code/image/contents.h"

#define MIN_CPU_NS (100 * NS_PER_MS)

enum { MAX_FUNCTIONS = 200, MAX_FUNCTION_BYTES = 64 << 10 };
enum verdict { UNREADABLE, OPTIMISED, UNOPTIMISED };

static enum verdict judge(struct image *image, const struct frame_range *function) {
    size_t size = function->end - function->start;
    if (size > MAX_FUNCTION_BYTES) return UNREADABLE;
    uint8_t *code = memory_zeroed(size, 1);
    enum verdict verdict = UNREADABLE;
    if (image_read_code(image, function->start, code, size))
        verdict = unoptimised_matches(code, size) ? UNOPTIMISED : OPTIMISED;
    free(code);
    return verdict;
}

struct hot_function {
    struct image *image;
    const struct frame_range *range;
    uint64_t ns;
};

static int compare_hottest_first(const void *left, const void *right) {
    return COMPARE(((const struct hot_function *)right)->ns, ((const struct hot_function *)left)->ns);
}

void unoptimised_time_add(struct unoptimised_time *time, const struct unwound_frame *leaf,
                          const struct sample *sample) {
    struct image *image = leaf->mapping ? leaf->mapping->image : NULL;
    const struct image_contents *contents = image && sample->value ? image_contents(image) : NULL;
    const struct frame_range *range =
        contents ? frame_ranges_find(&contents->ranges, leaf->address - leaf->mapping->bias) : NULL;
    if (!range) return;
    struct map_key key = MAP_KEY(image, range);
    uint64_t ns = (uint64_t)sample->value;
    map_put(&time->own_ns, key, map_get(&time->own_ns, key) + ns);
    if (sample->kind == SAMPLE_FIRST)
        map_put(&time->first_samples_ns, key, map_get(&time->first_samples_ns, key) + ns);
}

struct measure unoptimised_time_measure(const struct unoptimised_time *time, const struct period *period) {
    if (period->cpu_ns < MIN_CPU_NS) return (struct measure){0};
    VECTOR(struct hot_function) functions = {0};
    double excess_share = 1 - period->first_sample_scale;
    MAP_EACH (entry, &time->own_ns) {
        double excess_ns = excess_share * (double)map_get(&time->first_samples_ns, entry->key);
        VECTOR_PUSH(&functions,
                    {(struct image *)entry->key.first, (const struct frame_range *)entry->key.second,
                     entry->number - (uint64_t)excess_ns});
    }
    VECTOR_SORT(&functions, compare_hottest_first);
    if (functions.count > MAX_FUNCTIONS) functions.count = MAX_FUNCTIONS;
    double ns_by_verdict[UNOPTIMISED + 1] = {0};
    VECTOR_EACH (function, &functions)
        ns_by_verdict[judge(function->image, function->range)] += (double)function->ns;
    VECTOR_FREE(&functions);
    return (struct measure){.value = ns_by_verdict[UNOPTIMISED] / NS_PER_SECOND,
                            .is_known = ns_by_verdict[OPTIMISED] + ns_by_verdict[UNOPTIMISED] > 0,
                            .is_lower_bound = true};
}

void unoptimised_time_clear(struct unoptimised_time *time) {
    map_free(&time->own_ns);
    map_free(&time->first_samples_ns);
}
