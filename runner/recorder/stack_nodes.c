// A thread's outer frames rarely change, so each frame is first compared with the one that was last at its
// depth.
#include "recorder/stack_nodes.h"

#include "base/memory.h"
#include "recorder/generated.h"
#include "recorder/stacks.h"

enum { RECENT_COUNT = 16 };

// True for the whole run, in any process.
struct step {
    const struct image *image;
    uint64_t place; // An address in the image; without one, a location's id.
    uint32_t parent_id, id;
};
typedef VECTOR(struct step) step_list; // Root first.

struct recent_stacks {
    step_list by_tid[RECENT_COUNT];
};

static struct step step_in_file(const struct unwound_frame *frame) {
    return (struct step){.image = frame->mapping->image, .place = frame->address - frame->mapping->bias};
}

// `plain` remembers a mapping that holds no generated code.
static struct step step_to(struct recorder *recorder, struct process *process,
                           const struct woven_frame *frame, uint64_t time_ns, bool is_leaf,
                           const struct mapping **plain) {
    const struct unwound_frame *native = frame->native;
    if (frame->location_id || !native) return (struct step){.place = frame->location_id};
    if (native->mapping && (native->mapping == *plain || !generated_holds(native))) {
        *plain = native->mapping;
        return step_in_file(native);
    }
    uint32_t id = generated_location(recorder, process, native, time_ns, is_leaf);
    return id || !native->mapping || !native->mapping->image ? (struct step){.place = id}
                                                             : step_in_file(native);
}

uint32_t stack_nodes_store(struct recorder *recorder, struct process *process,
                           const struct wire_record *sample, const struct woven_stack *stack) {
    if (!recorder->recent_stacks) recorder->recent_stacks = memory_zeroed(1, sizeof *recorder->recent_stacks);
    step_list *recent = &recorder->recent_stacks->by_tid[(uint32_t)sample->tid % RECENT_COUNT];
    while (recent->count < stack->frames.count) VECTOR_PUSH(recent, {0});

    uint32_t id = stack->end == UNWIND_COMPLETE ? 0 : stacks_store_label(recorder->stacks, LABEL_INCOMPLETE);
    const struct mapping *plain = NULL;
    for (size_t depth = 0; depth < stack->frames.count; depth++) {
        size_t index = stack->frames.count - 1 - depth;
        const struct woven_frame *frame = &stack->frames.items[index];
        struct step step = step_to(recorder, process, frame, sample->time_ns, index == 0, &plain);
        struct step *last = &recent->items[depth];
        if (!last->id || last->parent_id != id || last->image != step.image || last->place != step.place) {
            uint32_t location_id =
                step.image ? stacks_location_in_file(recorder->stacks, frame->native) : (uint32_t)step.place;
            *last = (struct step){step.image, step.place, id,
                                  writer_intern_stack(recorder->writer, id, location_id)};
        }
        id = last->id;
    }
    return id;
}

void stack_nodes_free(struct recorder *recorder) {
    for (size_t index = 0; recorder->recent_stacks && index < RECENT_COUNT; index++)
        VECTOR_FREE(&recorder->recent_stacks->by_tid[index]);
    free(recorder->recent_stacks);
}
