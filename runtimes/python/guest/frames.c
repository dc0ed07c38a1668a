#include "runtimes/python/guest/frames.h"

#include "common/bare/bytes.h"
#include "runtimes/python/guest/code.h"

enum {
    CFRAME_BYTES = 24,
    MAX_BYTECODE_SEARCH = 16 * 1024,
    CHUNKS_AHEAD = 4, // A chunk may hold no linked frame: only one that is being built or cleared.
};

struct recent_code {
    uintptr_t code;
    struct wire_python_entry entry;
    uint32_t bytecode_copy; // Where it is not zero, the copy with this number starts at `bytecode`.
    uintptr_t bytecode;
};

struct walk {
    const struct python_layout *layout;
    struct python_objects objects;
    struct range stack; // The live part of the native one.
    uintptr_t chunk, base_frame;
    struct wire_python_entry *next, *end;
    size_t hidden_left;            // Hidden frames take no room, so this is what ends a cycle of them.
    struct recent_code recent[16]; // For recursion.
};

static struct recent_code *recent_of(struct walk *walk, uintptr_t code) {
    return &walk->recent[code / 16 % 251 % COUNT_OF(walk->recent)];
}

static uintptr_t word_at(const struct walk *walk, uintptr_t address) {
    return python_word(walk->objects.memory, address);
}

static bool lies_in(struct range range, uintptr_t address, size_t size) {
    return address % sizeof(uintptr_t) == 0 && range_holds(range, address) && range.end - address >= size;
}

static bool add(struct walk *walk, struct wire_python_entry entry) {
    if (walk->next == walk->end) return false;
    *walk->next++ = entry;
    return true;
}

static bool add_anchor(struct walk *walk, uintptr_t address) {
    return add(walk, (struct wire_python_entry){.address = address, .type = WIRE_PYTHON_ANCHOR});
}

static bool add_frame(struct walk *walk, uintptr_t code, int32_t offset) {
    if (!code) return false;
    struct recent_code *recent = recent_of(walk, code);
    if (recent->code != code) {
        enum python_code_verdict verdict = python_code_refer(&walk->objects, code, &recent->entry);
        if (verdict != PYTHON_CODE_SHOWN) return verdict == PYTHON_CODE_HIDDEN && walk->hidden_left--;
        recent->code = code;
        recent->bytecode_copy = 0;
    }
    return add(walk, (struct wire_python_entry){
                         .key = recent->entry.key, .slot = recent->entry.slot, .offset = offset});
}

// Up to 3.10 a frame is an object, and has a native frame to itself.
static bool walk_frame_objects(struct walk *walk, uintptr_t frame) {
    const struct python_layout *layout = walk->layout;
    for (; frame; frame = word_at(walk, frame + layout->frame.previous)) {
        if (!python_is_live(&walk->objects, frame, PYTHON_FRAME)) return false;
        int32_t instruction = python_int(walk->objects.memory, frame + layout->frame.instruction);
        if (!add_frame(walk, word_at(walk, frame + layout->frame.code),
                       layout->minor == 9 ? instruction : 2 * instruction))
            return false;
    }
    return true;
}

// Only this thread changes its list of chunks, and it unlinks one before it frees it.
static bool is_in_chunk(struct walk *walk, uintptr_t frame) {
    uintptr_t chunk = walk->chunk;
    for (int step = 0; chunk && step < CHUNKS_AHEAD; step++, chunk = word_at(walk, chunk)) {
        struct range range = {chunk, chunk + word_at(walk, chunk + PYTHON_CHUNK_SIZE)};
        if (!lies_in(range, frame, walk->layout->frame.size)) continue;
        walk->chunk = chunk;
        return true;
    }
    return false;
}

static bool is_in_generator(struct walk *walk, uintptr_t frame) {
    for (enum python_type type = PYTHON_GENERATOR; type <= PYTHON_ASYNC_GENERATOR; type++)
        if (python_is_live(&walk->objects, frame - walk->layout->generator_frame, type)) return true;
    return false;
}

// Another thread may replace the array of a live code object's copies, and free the old one. So the kernel
// reads it, or else compares it with each address at which the copy could start. Zero where that fails.
static uintptr_t find_bytecode_copy(const struct walk *walk, uintptr_t code, uint32_t number,
                                    uintptr_t instruction) {
    const struct target_memory *memory = walk->objects.memory;
    uintptr_t copies = word_at(walk, code + walk->layout->code.bytecode_copies), start = 0;
    uintptr_t item = copies + PYTHON_BYTECODE_COPIES + number * sizeof start;
    if (memory->copy(memory, &start, item, sizeof start) != TARGET_REFUSED) return start;
    for (start = instruction & -sizeof start; instruction - start < MAX_BYTECODE_SEARCH;
         start -= sizeof start)
        if (python_word_is(memory, item, start)) return start;
    return 0;
}

// From 3.14 each thread of a free-threaded build runs its own copy of the instructions. Number 0 is the
// original.
static int32_t offset_in_frame(struct walk *walk, uintptr_t frame, uintptr_t code) {
    const struct python_layout *layout = walk->layout;
    uintptr_t instruction = word_at(walk, frame + layout->frame.instruction),
              start = code + layout->code.size;
    uint32_t number = layout->frame.bytecode_copy
                          ? (uint32_t)python_int(walk->objects.memory, frame + layout->frame.bytecode_copy)
                          : 0;
    if (number) {
        struct recent_code *recent = recent_of(walk, code);
        if (recent->bytecode_copy != number)
            recent->bytecode = find_bytecode_copy(walk, code, number, instruction);
        recent->bytecode_copy = number;
        start = recent->bytecode;
    }
    intptr_t offset = (intptr_t)(instruction - start);
    return offset == (int32_t)offset ? (int32_t)offset : INT32_MAX;
}

static bool add_interpreter_frame(struct walk *walk, uintptr_t frame) {
    if (!is_in_chunk(walk, frame) && !is_in_generator(walk, frame)) return false;
    uintptr_t code = word_at(walk, frame + walk->layout->frame.code) & ~(uintptr_t)PYTHON_REFERENCE_TAG;
    struct wire_python_entry *entry = walk->next;
    if (!add_frame(walk, code, 0)) return false;
    if (entry < walk->next)
        entry->offset = offset_in_frame(walk, frame, code); // Now the code is known to be live.
    return true;
}

static uintptr_t frame_of_cframe(const struct walk *walk, uintptr_t cframe) {
    return lies_in(walk->stack, cframe, CFRAME_BYTES) ? word_at(walk, cframe + walk->layout->cframe.frame)
                                                      : 0;
}

// In 3.11 each call of the evaluator has a _PyCFrame on the native stack, which names its innermost frame.
static bool walk_cframes(struct walk *walk, uintptr_t cframe) {
    while (lies_in(walk->stack, cframe, CFRAME_BYTES)) {
        uintptr_t outer = word_at(walk, cframe + walk->layout->cframe.previous);
        uintptr_t frame = frame_of_cframe(walk, cframe), end = frame_of_cframe(walk, outer);
        for (; frame && frame != end; frame = word_at(walk, frame + walk->layout->frame.previous))
            if (!add_interpreter_frame(walk, frame)) return false;
        if (!add_anchor(walk, cframe)) return false;
        cframe = outer;
    }
    return true;
}

// From 3.12 each call of the evaluator links a dummy frame, which lies on the native stack, into the chain.
static bool walk_linked_frames(struct walk *walk, uintptr_t frame) {
    for (; frame && frame != walk->base_frame; frame = word_at(walk, frame + walk->layout->frame.previous))
        if (!(lies_in(walk->stack, frame, walk->layout->frame.size) ? add_anchor(walk, frame)
                                                                    : add_interpreter_frame(walk, frame)))
            return false;
    return true;
}

static bool walk_from(struct walk *walk, uintptr_t start) {
    if (walk->layout->minor <= 10) return walk_frame_objects(walk, start);
    if (walk->layout->minor == 11) return walk_cframes(walk, start);
    return walk_linked_frames(walk, walk->layout->minor == 12 ? frame_of_cframe(walk, start) : start);
}

// Finalisation frees the states of all other threads, even while they run native code.
static bool may_be_freed(const struct python *python, const struct target_memory *memory, uintptr_t state) {
    uintptr_t survivor = python_word(memory, python->finalizer);
    return survivor && survivor != state;
}

static bool copy_state(const struct python *python, const struct target_memory *memory, uintptr_t state,
                       uintptr_t *copy) {
    const struct python_layout *layout = &python->layout;
    size_t size = (layout->state.chunk ? layout->state.chunk : layout->state.thread) + sizeof(uintptr_t);

    // The kernel's copy is safe even if all of finalisation passes between the check and the read.
    if (memory->copy(memory, copy, state, size) != TARGET_OK) {
        if (may_be_freed(python, memory, state)) return false;
        bytes_copy(copy, target_view(memory, state, size), size);
    }
    return !may_be_freed(python, memory, state);
}

size_t python_frames_walk(const struct python *python, const struct target_thread *thread, uintptr_t state,
                          struct wire_python_entry *entries, size_t room) {
    uintptr_t words[PYTHON_STATE_BYTES / sizeof(uintptr_t)];
    if (!copy_state(python, thread->memory, state, words)) return 0;

    struct walk walk;
    walk.layout = &python->layout;
    python_objects_start(&walk.objects, python, thread->memory);
    walk.objects.trusts_members = thread->is_allocating && !python->layout.is_free_threaded;
    walk.stack = thread->stack;
    walk.chunk = walk.layout->state.chunk ? words[walk.layout->state.chunk / sizeof *words] : 0;
    walk.base_frame =
        walk.layout->state.base_frame ? words[walk.layout->state.base_frame / sizeof *words] : 0;
    walk.next = entries;
    walk.end = entries + room - 1;
    walk.hidden_left = room;
    for (size_t index = 0; index < COUNT_OF(walk.recent); index++) walk.recent[index].code = 0;

    if (!walk_from(&walk, words[walk.layout->state.frame / sizeof *words]))
        *walk.next++ = (struct wire_python_entry){.type = WIRE_PYTHON_CUT};
    return (size_t)(walk.next - entries);
}

uintptr_t python_frames_place(const struct python *python, uintptr_t state) {
    const struct python_layout *layout = &python->layout;
    const struct target_memory *memory = python->host->memory;
    uintptr_t frame = python_word(memory, state + layout->state.frame);
    if (layout->minor <= 10) return frame;
    uintptr_t chunk = python_word(memory, state + layout->state.chunk);
    if (!chunk || may_be_freed(python, memory, state)) return 0;
    if (layout->minor <= 12) {
        uintptr_t here = (uintptr_t)__builtin_frame_address(0), cframe = frame;
        if (!lies_in((struct range){here, python->host->stack_end(here)}, cframe, CFRAME_BYTES)) return 0;
        frame = python_word(memory, cframe + layout->cframe.frame);
    }
    struct range frames = {chunk, chunk + python_word(memory, chunk + PYTHON_CHUNK_SIZE)};
    return lies_in(frames, frame, layout->frame.size) ? python_word(memory, frame + layout->frame.instruction)
                                                      : 0;
}
