// Puts Python frames in the place of the native frames that run them, and charges the interpreter's plumbing
// to the function that it serves.
#include "base/memory.h"
#include "runtimes/python/reader/codes.h"
#include "runtimes/python/reader/greenlets.h"
#include "runtimes/python/reader/roles.h"
#include "runtimes/python/reader/thread_names.h"

#include <string.h>

enum { TRAMPOLINE_FRAME_BYTES = 16 };

struct python_frame {
    location_handle location;
    size_t host; // The index of the native frame that runs it; past the last where that is missing.
};

struct interpreter {
    struct wire_python_hello hello;
    struct python_codes codes;
    struct python_thread_names thread_names;
    struct map known_roles; // By image and address.

    // Of the sample at hand, leaf first.
    VECTOR(enum python_role) roles;
    VECTOR(struct python_frame) frames;
    VECTOR(struct merged_frame) natives;
};

static void *create(const struct runtime_output *output) {
    struct interpreter *python = memory_zeroed(1, sizeof *python);
    python->codes.output = output;
    return python;
}

static void destroy(void *state) {
    struct interpreter *python = state;
    python_codes_free(&python->codes);
    python_thread_names_free(&python->thread_names);
    map_free(&python->known_roles);
    VECTOR_FREE(&python->roles);
    VECTOR_FREE(&python->frames);
    VECTOR_FREE(&python->natives);
    free(python);
}

static void on_event(void *state, uint32_t kind, const void *payload, size_t size, uint64_t time_ns) {
    (void)time_ns;
    struct interpreter *python = state;
    const struct runtime_output *output = python->codes.output;
    if (kind == WIRE_PYTHON_CODE) python_codes_add(&python->codes, payload, size);
    if (kind == WIRE_PYTHON_HIDDEN)
        output->note(output, "python_static",
                     "A Python interpreter has only native frames, because it is linked statically and "
                     "exports no symbols. Use a build that is linked dynamically.");
    if (kind != WIRE_PYTHON_HELLO || size < sizeof python->hello) return;
    memcpy(&python->hello, payload, sizeof python->hello);
    if (!python->hello.minor)
        output->note(output, "python_unsupported",
                     "A Python interpreter has only native frames: Python functions are named in "
                     "CPython 3.9 to 3.15, other than debug builds and early pre-releases, where no seccomp "
                     "filter forbids futex or arch_prctl.");
}

static const struct image *image_of(const struct unwound_frame *frame) {
    return frame && frame->mapping ? frame->mapping->image : NULL;
}

static enum python_role role_in_image(struct interpreter *python, const struct unwound_frame *frame,
                                      const struct image *interpreter) {
    const struct runtime_output *output = python->codes.output;
    const struct image *image = frame->mapping->image;
    struct map_key key = MAP_KEY((uintptr_t)image, frame->address - frame->mapping->bias);
    enum python_role role = map_get(&python->known_roles, key);
    if (role) return role;
    if (image == interpreter)
        role = python_role_of(output->function_name(output, frame));
    else if (python_is_greenlet_module(image_path(image)))
        role = python_role_in_greenlet(output->function_name(output, frame));
    else
        role = PYTHON_ROLE_OTHER;
    map_put(&python->known_roles, key, role);
    return role;
}

// Whether a native frame with this role, and this caller, may have entered the JIT's code.
static bool may_enter_jit(uint64_t minor, enum python_role role, enum python_role callers_role) {
    bool may_be_stripped_instruction =
        minor >= 14 && role == PYTHON_ROLE_NAMELESS && callers_role == PYTHON_ROLE_EVALUATOR;
    return minor >= 13 && (role == PYTHON_ROLE_EVALUATOR || role == PYTHON_ROLE_INSTRUCTION ||
                           role == PYTHON_ROLE_GENERATED || may_be_stripped_instruction);
}

// From the root, since code that no file backs is known by its caller.
static void find_roles(struct interpreter *python, const struct image *image) {
    VECTOR_RESERVE(&python->roles, python->natives.count);
    python->roles.count = python->natives.count;
    const struct unwound_frame *caller = NULL;
    enum python_role role = PYTHON_ROLE_OTHER, outer_role = PYTHON_ROLE_OTHER;
    for (size_t index = python->natives.count; index-- > 0;) {
        const struct unwound_frame *frame = python->natives.items[index].native;
        bool may_be_jit = may_enter_jit(python->hello.minor, role, outer_role);
        bool may_be_trampoline = python->hello.minor >= 12 && frame && image_of(caller) == image &&
                                 caller->stack_pointer - frame->stack_pointer <= TRAMPOLINE_FRAME_BYTES;
        outer_role = role;
        if (image_of(frame))
            role = role_in_image(python, frame, image);
        else
            role = frame && (may_be_jit || may_be_trampoline) ? PYTHON_ROLE_GENERATED : PYTHON_ROLE_OTHER;
        python->roles.items[index] = role;
        caller = frame;
    }
}

// The native frame, from `index` outward, whose part of the stack holds the address.
static size_t holder_of(const struct interpreter *python, size_t index, uint64_t address) {
    for (; index + 1 < python->natives.count; index++) {
        const struct unwound_frame *caller = python->natives.items[index + 1].native;
        if (caller && address < caller->stack_pointer) return index;
    }
    return python->natives.count;
}

static size_t next_evaluator(const struct interpreter *python, size_t index) {
    while (index < python->roles.count && python->roles.items[index] != PYTHON_ROLE_EVALUATOR) index++;
    return index;
}

// Up to 3.10 each frame has a call of the evaluator to itself.
static void host_one_each(struct interpreter *python, bool has_all) {
    size_t evaluators = 0, count = python->frames.count;
    VECTOR_EACH (role, &python->roles) evaluators += *role == PYTHON_ROLE_EVALUATOR;
    // The leaf may not have linked its frame yet. Or it is in the evaluator's cold part, which has no name in
    // a stripped file.
    size_t host = next_evaluator(python, has_all && evaluators > count ? 1 : 0);
    size_t surplus = has_all && count > evaluators ? count - evaluators : 0;
    for (size_t index = 0; index < count; index++) {
        python->frames.items[index].host = host;
        if (index >= surplus && host < python->roles.count) host = next_evaluator(python, host + 1);
    }
}

static void assign_host(struct interpreter *python, size_t *hosted, size_t host) {
    for (; *hosted < python->frames.count; ++*hosted) python->frames.items[*hosted].host = host;
}

// Returns whether outer frames are missing.
static bool read_frames(struct interpreter *python, const struct wire_python_entry *entries, size_t count,
                        bool has_all_natives) {
    size_t hosted = 0, host = 0;
    bool is_cut = false;
    python->frames.count = 0;
    for (size_t index = 0; index < count; index++) {
        const struct wire_python_entry *entry = &entries[index];
        if (entry->type == WIRE_PYTHON_FRAME) {
            VECTOR_PUSH(&python->frames, {python_codes_location(&python->codes, entry), 0});
        } else if (entry->type == WIRE_PYTHON_ANCHOR) {
            host = holder_of(python, host, entry->address);
            assign_host(python, &hosted, host);
        } else {
            is_cut = true;
        }
    }
    if (python->hello.minor <= 10)
        host_one_each(python, has_all_natives && !is_cut);
    else
        assign_host(python, &hosted, next_evaluator(python, hosted ? host + 1 : host));
    return is_cut;
}

static bool is_folded(enum python_role role, bool has_python_frames, bool is_inside_python) {
    if (role == PYTHON_ROLE_NAMELESS) return is_inside_python;
    if (role == PYTHON_ROLE_CALL || role == PYTHON_ROLE_EVALUATOR || role == PYTHON_ROLE_INSTRUCTION)
        return has_python_frames;
    return role == PYTHON_ROLE_GENERATED;
}

// Goes from the root to the leaf, starting inside the native frame `end`.
static void interleave(const struct interpreter *python, size_t end, struct merged_stack *stack) {
    size_t left = python->frames.count;
    bool is_inside_python = false;
    for (size_t index = end + 1; index-- > 0;) {
        bool is_host = false;
        for (; left && python->frames.items[left - 1].host >= index; left--) {
            VECTOR_PUSH(&stack->frames, {python->frames.items[left - 1].location, NULL});
            is_host = is_inside_python = true;
        }
        if (index == end) continue;
        // Frame pointers lead from the JIT's code past the evaluator, so that code seems to hold its frames.
        const struct unwound_frame *frame = python->natives.items[index].native;
        enum python_role role =
            is_host && frame && !image_of(frame) ? PYTHON_ROLE_GENERATED : python->roles.items[index];
        if (!is_folded(role, python->frames.count > 0, is_inside_python) ||
            (!is_host && !stack->frames.count))
            VECTOR_PUSH(&stack->frames, python->natives.items[index]);
        is_inside_python |= role != PYTHON_ROLE_OTHER && role != PYTHON_ROLE_NAMELESS;
    }
}

static void reverse(struct merged_frame *frames, size_t count) {
    for (size_t index = 0; index < count / 2; index++) {
        struct merged_frame frame = frames[index];
        frames[index] = frames[count - 1 - index];
        frames[count - 1 - index] = frame;
    }
}

static size_t count_evaluations(const struct interpreter *python, const struct wire_python_entry *entries,
                                size_t count) {
    size_t evaluations = 0;
    for (size_t index = 0; index < count; index++) {
        bool is_outermost =
            python->hello.minor <= 10 || index + 1 == count || entries[index + 1].type != WIRE_PYTHON_FRAME;
        evaluations += entries[index].type == WIRE_PYTHON_FRAME && is_outermost;
    }
    return evaluations;
}

static void root_in_switch(const struct interpreter *python, size_t depth, struct merged_stack *stack) {
    const struct runtime_output *output = python->codes.output;
    struct frame_description frame = {.function = PYTHON_GREENLET_SWITCH, .kind = FUNCTION_NAMED};
    stack->frames.count = depth;
    VECTOR_PUSH(
        &stack->frames,
        {catalog_location(output->catalog, &(struct catalog_location){output->module, 0, &frame, 1}), NULL});
}

static void merge(void *state, const struct runtime_sample *sample, struct merged_stack *stack) {
    struct interpreter *python = state;
    const struct mapping *code =
        address_space_find(sample->space, python->hello.evaluator, sample->snapshot->time_ns);
    if (!python->hello.minor || !code || !code->image) return;
    python->natives.count = 0;
    VECTOR_EACH (frame, &stack->frames) VECTOR_PUSH(&python->natives, *frame);
    find_roles(python, code->image);

    size_t named = python_thread_names_read(&python->thread_names, python->codes.output, sample);
    const struct wire_python_entry *entries = sample->bytes;
    if (named) entries += named;
    size_t count = sample->size / sizeof *entries - named;

    struct python_greenlet greenlet =
        python_greenlet_find(python->roles.items, python->roles.count, stack->end == UNWIND_COMPLETE,
                             count_evaluations(python, entries, count));
    if (greenlet.depth) {
        python->natives.count = python->roles.count = greenlet.depth;
        const struct unwound_frame *root = python->natives.items[greenlet.depth - 1].native;
        stack->end = root->is_guessed ? UNWIND_GUESSED : UNWIND_COMPLETE;
    }
    if (greenlet.is_switching) {
        root_in_switch(python, greenlet.depth, stack);
        return;
    }

    size_t end = python->natives.count;
    if (read_frames(python, entries, count, stack->end == UNWIND_COMPLETE) && python->frames.count) {
        // The native frames further out did not call what is left.
        size_t outermost = python->frames.items[python->frames.count - 1].host;
        if (outermost < end) end = outermost;
        stack->end = UNWIND_TOO_DEEP;
    }
    stack->frames.count = 0;
    interleave(python, end, stack);
    reverse(stack->frames.items, stack->frames.count);
}

const struct runtime_reader python_reader = {
    .module = "[python]", .create = create, .free = destroy, .on_event = on_event, .merge = merge};
