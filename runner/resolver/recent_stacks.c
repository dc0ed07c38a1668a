// A thread's outer frames rarely change, so each frame is first compared with the one that was last at its
// depth.
#include "resolver/recent_stacks.h"

#include "resolver/generated.h"

enum { RECENT_COUNT = 16 };

// True for the whole run, in any process.
struct step {
    struct image *image;
    uint64_t address; // In the image; without one, a location's handle.
    stack_handle caller, stack;
};
typedef VECTOR(struct step) step_list; // Root first.

struct recent_stacks {
    step_list by_tid[RECENT_COUNT];
};

static struct step step_in_file(const struct unwound_frame *frame) {
    return (struct step){.image = frame->mapping->image, .address = frame->address - frame->mapping->bias};
}

// `plain` remembers a mapping that holds no generated code.
static struct step step_to(struct resolver *resolver, struct program_code *code,
                           const struct merged_frame *frame, uint64_t time_ns, bool is_leaf,
                           const struct mapping **plain) {
    const struct unwound_frame *native = frame->native;
    if (frame->location || !native) return (struct step){.address = frame->location};
    if (native->mapping && (native->mapping == *plain || !generated_holds(native))) {
        *plain = native->mapping;
        return step_in_file(native);
    }
    location_handle location = generated_location(resolver, code, native, time_ns, is_leaf);
    return location || !native->mapping ? (struct step){.address = location} : step_in_file(native);
}

stack_handle recent_stacks_intern(struct resolver *resolver, struct program_code *code,
                                  const struct event *sample, const struct merged_stack *merged) {
    if (!resolver->recent_stacks) resolver->recent_stacks = memory_zeroed(1, sizeof *resolver->recent_stacks);
    step_list *recent = &resolver->recent_stacks->by_tid[(uint32_t)sample->tid % RECENT_COUNT];
    while (recent->count < merged->frames.count) VECTOR_PUSH(recent, {0});

    struct catalog *catalog = resolver->catalog;
    stack_handle stack = merged->end == UNWIND_COMPLETE ? 0 : catalog_label_stack(catalog, LABEL_INCOMPLETE);
    const struct mapping *plain = NULL;
    for (size_t depth = 0; depth < merged->frames.count; depth++) {
        size_t index = merged->frames.count - 1 - depth;
        struct step step =
            step_to(resolver, code, &merged->frames.items[index], sample->time_ns, index == 0, &plain);
        struct step *last = &recent->items[depth];
        if (!last->stack || last->caller != stack || last->image != step.image ||
            last->address != step.address) {
            location_handle location = step.image
                                           ? catalog_location_in_image(catalog, step.image, step.address)
                                           : (location_handle)step.address;
            *last = (struct step){step.image, step.address, stack,
                                  stacks_extend(catalog_stacks(catalog), stack, location)};
        }
        stack = last->stack;
    }
    return stack;
}

void recent_stacks_free(struct recent_stacks *recent) {
    for (size_t index = 0; recent && index < RECENT_COUNT; index++) VECTOR_FREE(&recent->by_tid[index]);
    free(recent);
}
