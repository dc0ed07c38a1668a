#include "metrics/step/history.h"

#include "arch/instructions.h"

#include <string.h>
#include <sys/param.h>

enum {
    MAX_SAMPLES = 1024,
    MAX_RHYTHM_SAMPLES = 384, // Fewer than are never thinned out.
    MIN_OTHER_SAMPLES = 2,    // A single one can be a rare part of the same work.
    NEAR_CODE_BYTES = 16,
    LOOP_REACH_BYTES = 96,
    MIN_SPIN_SAMPLES = 20,

    // A callee's return address stays below the stack pointer after it has returned.
    BELOW_LEAF_BYTES = 512,
    INNER_PART_BYTES = 2048,
    OUTER_PART_BYTES = 1024,
};

void history_free(struct history *history) { VECTOR_FREE(&history->samples); }

static void thin_out_older_half(struct history *history) {
    size_t kept = 0;
    for (size_t index = 0; index < history->samples.count; index++)
        if (index % 2 || index >= MAX_SAMPLES / 2)
            history->samples.items[kept++] = history->samples.items[index];
    history->samples.count = kept;
}

// The innermost part, and beyond it the return addresses that are nearest to the root, where a loop would be.
static struct stack_parts find_parts(uint64_t stack_pointer, const struct merged_stack *merged) {
    struct stack_parts parts = {0};
    struct stack_part inner = {(stack_pointer - BELOW_LEAF_BYTES) & ~UINT64_C(7), INNER_PART_BYTES};
    uint64_t covered_from = UINT64_MAX, root = 0;
    for (size_t index = merged->frames.count; index--;) {
        const struct unwound_frame *frame = merged->frames.items[index].native;
        uint64_t end = frame ? frame->stack_pointer & ~UINT64_C(7) : 0;
        root = MAX(root, end);
        if (end <= inner.address + inner.size || end > covered_from || parts.count == MAX_STACK_PARTS - 1)
            continue;
        covered_from = MAX(end - OUTER_PART_BYTES, inner.address + inner.size);
        parts.items[parts.count++] = (struct stack_part){covered_from, end - covered_from};
    }
    // Beyond the root of a small stack lies some other thread's or coroutine's.
    if (merged->end == UNWIND_COMPLETE && root > stack_pointer)
        inner.size = MIN(inner.size, root - inner.address);
    parts.items[parts.count++] = inner;
    return parts;
}

void history_add(struct history *history, const struct arriving_sample *arriving,
                 const struct metric_context *context) {
    const struct merged_frame *leaf = &arriving->merged->frames.items[0];
    int64_t intervals = arriving->event->value / context->model->run->interval_ns;
    struct past_sample sample = {
        .intervals = arriving->event->mode == MODE_SYSTEM_CALL ? 1 : (uint16_t)MIN(intervals, UINT16_MAX),
        .time_ns = arriving->sample.time_ns,
        .callers = stacks_node(catalog_stacks(context->catalog), arriving->sample.stack)->caller,
        .leaf = symbol_of(leaf->location ? leaf->location : leaf->native->address / NEAR_CODE_BYTES)};
    size_t count = history->samples.count;
    if (count && sample.time_ns <= history->samples.items[count - 1].time_ns) return;
    if (count == MAX_SAMPLES) thin_out_older_half(history);
    VECTOR_PUSH(&history->samples, sample);
    const struct mapping *mapping = leaf->location ? NULL : leaf->native->mapping;
    history->image = mapping ? mapping->image : NULL;
    history->address = mapping ? leaf->native->address - mapping->bias : 0;
    if (arriving->event->registers)
        history->stack = find_parts(arriving->event->registers[ARCH_REGISTER_SP], arriving->merged);
}

static size_t count_before(const struct history *history, uint64_t time_ns) {
    return VECTOR_COUNT_LEADING(sample, &history->samples, sample->time_ns < time_ns);
}

size_t history_count_since(const struct history *history, uint64_t since_ns) {
    return history->samples.count - count_before(history, since_ns);
}

bool history_spins_on_cycles(const struct history *history, uint64_t since_ns) {
    size_t count = history_count_since(history, since_ns), same = 0;
    if (count < MIN_SPIN_SAMPLES || !history->image || strcmp(image_path(history->image), "[vdso]") == 0)
        return false;
    const struct past_sample *last = &history->samples.items[history->samples.count - 1];
    for (size_t back = 0; back < count; back++) same += (last - back)->callers == last->callers;
    uint64_t start, end;
    if (same < count * 9 / 10 || !image_find_code(history->image, history->address, &start, &end))
        return false;
    start = history->address - MIN(history->address - start, LOOP_REACH_BYTES);
    uint8_t code[2 * LOOP_REACH_BYTES];
    size_t size = MIN(end - start, sizeof code);
    return image_read_code(history->image, start, code, size) && instructions_may_read_cycles(code, size);
}

bool history_is_lumpy(const struct history *history, uint64_t since_ns, struct lumpiness least) {
    size_t lumps = 0, in_lumps = 0, total = 0;
    for (size_t index = count_before(history, since_ns); index < history->samples.count; index++) {
        size_t intervals = history->samples.items[index].intervals;
        total += intervals;
        if (intervals < least.intervals) continue;
        lumps++;
        in_lumps += intervals;
    }
    return lumps >= least.count && (double)in_lumps >= least.share * (double)total;
}

struct rhythm history_find_rhythm(const struct history *history, uint64_t since_ns, const struct run *run) {
    size_t count = MIN(history_count_since(history, since_ns), MAX_RHYTHM_SAMPLES);
    if (!count) return (struct rhythm){0};
    uint64_t times_ns[MAX_RHYTHM_SAMPLES];
    symbol symbols[MAX_RHYTHM_SAMPLES][2];
    for (size_t row = 0; row < count; row++) {
        const struct past_sample *sample = &history->samples.items[history->samples.count - count + row];
        times_ns[row] = sample->time_ns;
        symbols[row][0] = symbol_of(sample->callers);
        symbols[row][1] = sample->leaf;
    }
    return rhythm_find(&(struct series){times_ns, *symbols, count, 2, true}, run->interval_ns);
}

// Going back in time, a stack that is among the recent ones speaks for the same work, and any other against
// it. The more of the recent ones are unique, the less does a new one mean. The change is where the sum
// peaks.
uint64_t history_last_change_ns(const struct history *history, uint64_t recent_ns) {
    const struct past_sample *samples = history->samples.items;
    size_t older = count_before(history, recent_ns), recent = history->samples.count - older, unique = 0;
    struct map counts = {0};
    for (size_t index = older; index < history->samples.count; index++) {
        struct map_key key = MAP_KEY(samples[index].callers, 0);
        map_put(&counts, key, map_get(&counts, key) + 1);
    }
    MAP_EACH (entry, &counts) unique += entry->number == 1;

    double same = (1 + (recent ? (double)unique / (double)recent : 0)) / 2, sum = 0, peak = 0;
    size_t first_same = older;
    for (size_t index = older; index--;) {
        sum += same - !map_get(&counts, MAP_KEY(samples[index].callers, 0));
        if (sum < peak) continue;
        peak = sum;
        first_same = index;
    }
    map_free(&counts);
    return first_same >= MIN_OTHER_SAMPLES ? samples[first_same - 1].time_ns : 0;
}
