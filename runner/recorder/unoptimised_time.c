#include "recorder/unoptimised_time.h"

#include "arch/unoptimised.h"
#include "base/clock.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "domain/figure_names.h"
#include "recorder/accounts.h"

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

void unoptimised_time_note(struct recorder *recorder, const struct unwound_frame *leaf,
                           const struct sample_row *sample) {
    struct image *image = leaf && leaf->mapping ? leaf->mapping->image : NULL;
    const struct image_contents *contents = image && sample->value ? image_contents(image) : NULL;
    const struct frame_range *range =
        contents ? frame_ranges_find(&contents->ranges, leaf->address - leaf->mapping->bias) : NULL;
    if (!range) return;
    struct map_key key = MAP_KEY(image, range);
    uint64_t ns = (uint64_t)sample->value;
    map_put(&recorder->own_times, key, map_get(&recorder->own_times, key) + ns);
    if (sample->kind == SAMPLE_FIRST)
        map_put(&recorder->own_first_times, key, map_get(&recorder->own_first_times, key) + ns);
}

void unoptimised_time_write(struct recorder *recorder) {
    if (recorder->store_failed || recorder->cpu_ns < MIN_CPU_NS) return;
    VECTOR(struct hot_function) functions = {0};
    double excess_share = 1 - accounts_first_sample_scale(recorder);
    MAP_EACH (entry, &recorder->own_times) {
        double excess_ns = excess_share * (double)map_get(&recorder->own_first_times, entry->key);
        VECTOR_PUSH(&functions,
                    {(struct image *)entry->key.first, (const struct frame_range *)entry->key.second,
                     entry->number - (uint64_t)excess_ns});
    }
    VECTOR_SORT(&functions, compare_hottest_first);
    if (functions.count > MAX_FUNCTIONS) functions.count = MAX_FUNCTIONS;
    double ns_by_verdict[UNOPTIMISED + 1] = {0};
    VECTOR_EACH (function, &functions)
        ns_by_verdict[judge(function->image, function->range)] += (double)function->ns;
    if (ns_by_verdict[OPTIMISED] + ns_by_verdict[UNOPTIMISED] > 0)
        writer_put_figure(recorder->writer,
                          &(struct figure_row){recorder->run.id, figure_name(FIGURE_UNOPTIMISED),
                                               ns_by_verdict[UNOPTIMISED] / NS_PER_SECOND, true});
    VECTOR_FREE(&functions);
}
