#include "query/heap_use.h"

#include "base/memory.h"
#include "query/metric.h"

#include <string.h>

static const char *const stored_names[] = {
    [HEAP_LEAKED] = METRIC_NAME_LEAKED,           [HEAP_LEAKED_BLOCKS] = METRIC_NAME_LEAKED_BLOCKS,
    [HEAP_RESIDENT] = METRIC_NAME_RESIDENT,       [HEAP_ALLOCATED] = METRIC_NAME_ALLOCATED,
    [HEAP_ALLOCATIONS] = METRIC_NAME_ALLOCATIONS, [HEAP_TEMPORARY] = METRIC_NAME_TEMPORARY};

enum heap_value heap_value_of(const struct metric *metric) {
    for (enum heap_value value = 0; value < COUNT_OF(stored_names); value++)
        if (strcmp(metric->name, stored_names[value]) == 0 &&
            (metric->kind == METRIC_LEVEL) == (value < HEAP_LEVEL_COUNT))
            return value;
    return HEAP_VALUE_COUNT;
}

bool heap_is_known(const struct profile *profile) {
    return metric_is_in_all_runs(profile, METRIC_NAME_LEAKED);
}

bool heap_note_is_of_unseen(const struct note_row *note) {
    return strncmp(note->name, NOTE_PREFIX_HEAP_UNSEEN, strlen(NOTE_PREFIX_HEAP_UNSEEN)) == 0;
}

bool heap_has_unseen(const struct profile *profile) {
    PROFILE_EACH (note, profile, notes)
        if (heap_note_is_of_unseen(note)) return true;
    return false;
}

bool heap_is_wholly_unseen(const struct profile *profile, uint32_t first_run_id, uint32_t last_run_id) {
    PROFILE_EACH (row, profile, metrics)
        if (row->run_id >= first_run_id && row->run_id <= last_run_id && row->total &&
            heap_value_of(&row->metric) == HEAP_ALLOCATED)
            return false;
    PROFILE_EACH (note, profile, notes)
        if (note->run_id >= first_run_id && note->run_id <= last_run_id && heap_note_is_of_unseen(note))
            return true;
    return false;
}

void heap_use_add(struct heap_use *heap, enum heap_value value, const struct sample_row *sample) {
    struct amount amount = heap_amount_of(sample);
    struct map_key key = MAP_KEY((uint64_t)sample->scope_id << 32 | sample->thread_id, sample->stack_id);
    uint32_t number = (uint32_t)map_get(&heap->indexes, key);
    if (!number) {
        VECTOR_PUSH(
            &heap->buckets,
            {.thread_id = sample->thread_id, .stack_id = sample->stack_id, .scope_id = sample->scope_id});
        map_put(&heap->indexes, key, number = (uint32_t)heap->buckets.count);
    }
    amount_add(&heap->buckets.items[number - 1].amounts[value], amount);
    if (value < HEAP_LEVEL_COUNT) VECTOR_PUSH(&heap->changes[value], {sample->time_ns, amount, number - 1});
}

void heap_use_free(struct heap_use *heap) {
    VECTOR_FREE(&heap->buckets);
    for (size_t level = 0; level < HEAP_LEVEL_COUNT; level++) VECTOR_FREE(&heap->changes[level]);
    VECTOR_FREE(&heap->peaks);
    VECTOR_FREE(&heap->resident_peaks);
    map_free(&heap->indexes);
}
