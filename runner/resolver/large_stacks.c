#include "resolver/large_stacks.h"

#include "base/excess.h"

enum { MARGIN = 16 * 1024 }; // Around what is needed, so that a slightly different stack still fits.

#define MAX_DISTANCE (UINT64_C(1) << 40) // Anything farther is on another stack.

static size_t count_parts(const struct wire_stack_hint *hint) {
    size_t count = 0;
    while (count < WIRE_HINT_PARTS && hint->parts[count].far) count++;
    return count;
}

static uint64_t total_size(const struct wire_stack_hint *hint) {
    uint64_t size = 0;
    for (size_t index = 0; index < WIRE_HINT_PARTS; index++)
        size += hint->parts[index].far - hint->parts[index].near;
    return size;
}

// Joins parts that touch, and where there are too many, the two that are closest.
static void add_part(struct wire_stack_hint *hint, struct wire_stack_part added) {
    struct wire_stack_part parts[WIRE_HINT_PARTS + 1] = {0};
    size_t known = count_parts(hint), index = 0, count = 0;
    while (index < known && hint->parts[index].near > added.far) parts[count++] = hint->parts[index++];
    for (; index < known && hint->parts[index].far >= added.near; index++) {
        if (hint->parts[index].far > added.far) added.far = hint->parts[index].far;
        if (hint->parts[index].near < added.near) added.near = hint->parts[index].near;
    }
    parts[count++] = added;
    while (index < known) parts[count++] = hint->parts[index++];

    size_t joined = WIRE_HINT_PARTS;
    if (count > WIRE_HINT_PARTS) {
        joined = 0;
        for (index = 1; index + 1 < count; index++)
            if (parts[index].near - parts[index + 1].far < parts[joined].near - parts[joined + 1].far)
                joined = index;
        parts[joined].near = parts[joined + 1].near;
    }
    for (index = 0; index < WIRE_HINT_PARTS; index++) hint->parts[index] = parts[index + (index > joined)];
}

// Close frames are a recursion, which may get deeper.
static void add_run(struct wire_stack_hint *hint, struct wire_stack_part run) {
    if (run.far - run.near > WIRE_STACK_END / 2) {
        run.far += (run.far - run.near) / 2;
        hint->is_recursion = true;
    }
    if (run.far) add_part(hint, run);
}

static struct wire_stack_part part_around(uint64_t distance) {
    return (struct wire_stack_part){distance + MARGIN, excess(distance, MARGIN)};
}

// A return address and the saved registers lie next to the caller's stack pointer.
static void add_needs(struct wire_stack_hint *hint, uint64_t outer_end, const struct merged_stack *merged,
                      const struct unwound_stack *native) {
    struct wire_stack_part run = {0};
    uint64_t first_large = 0, last_large = 0; // The code of frames that lie between two runs.
    hint->is_recursion = false;
    for (size_t index = 0; index <= native->frames.count; index++) {
        uint64_t address = index < native->frames.count ? native->frames.items[index].stack_pointer
                                                        : native->missing_address;
        if (outer_end - address > MAX_DISTANCE) continue;
        struct wire_stack_part part = part_around(outer_end - address);
        if (part.far < run.near || part.far > run.far) {
            uint64_t large = index ? native->frames.items[index - 1].address : 0;
            if (large && (large == first_large || large == last_large)) hint->is_recursion = true;
            if (!first_large) first_large = large;
            last_large = large;
            add_run(hint, run);
            run.far = part.far;
        }
        run.near = part.near;
    }
    // More frames may follow where they were still close together at the cut, or where a runtime walks on.
    bool goes_on = native->end == UNWIND_STACK_CUT
                       ? run.far - run.near > WIRE_STACK_END / 2
                       : native->end != UNWIND_COMPLETE && merged->frames.count > native->frames.count;
    if (goes_on) run.near = excess(run.far, WIRE_MAX_STACK);
    add_run(hint, run);
}

void large_stacks_learn(struct resolver *resolver, struct program_code *code,
                        const struct sample_event *sample, const struct merged_stack *merged,
                        const struct unwound_stack *native) {
    if (!sample->registers || !sample->window_count) return;
    const struct stack_window *outermost = &sample->windows[sample->window_count - 1];
    uint64_t outer_end = outermost->address + outermost->size;
    uint64_t size = outer_end - native->frames.items[0].stack_pointer;
    if (size <= WIRE_LARGE_STACK || (size > MAX_DISTANCE && native->end != UNWIND_STACK_CUT)) return;

    if (!code->stack_hint) code->stack_hint = memory_zeroed(1, sizeof *code->stack_hint);
    struct wire_stack_hint *hint = code->stack_hint;
    add_needs(hint, outer_end, merged, native);
    if (total_size(hint) > WIRE_MAX_STACK) {
        *hint = (struct wire_stack_hint){0};
        add_needs(hint, outer_end, merged, native);
    }
    const struct process *process = code->program->process;
    hint->process_id = process->id;
    VECTOR_PUSH(&resolver->hints, (struct batch_hint){process->own_pid, *hint});
}
