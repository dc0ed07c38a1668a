#include "runtimes/python/guest/debug_offsets.h"

#include "common/bare/bytes.h"

// The description is an array of words in sections, each of which starts with the size of a structure. It has
// no index, and each version has added words in the middle. So a new version needs a row here, and a look at
// what frames.h and objects.h rely on. Zero is a word that the version lacks.
static const struct shape {
    uint8_t minor;
    uint8_t modules, base_frame, thread; // Words that have moved within their sections.
    uint8_t state, frame, code, object, type, heap_type, dict, bytes, string, generator; // Sections.
} shapes[] = {
    {13, 11, 0, 24, 19, 28, 34, 44, 46, 0, 56, 64, 67, 0},
    {14, 12, 0, 27, 22, 31, 39, 50, 52, 0, 66, 74, 77, 83},
    {15, 12, 27, 30, 22, 39, 47, 58, 60, 66, 78, 86, 89, 99},
};

// Positions in the whole, and then within each section.
enum { VERSION = 1, IS_FREE_THREADED, RUNTIME_FINALIZING = 4, INTERPRETER = 6 };
enum { SIZE };
enum { INTERPRETER_ID = 1, INTERPRETER_NEXT, INTERPRETER_STATES };
enum { STATE_NEXT = 2, STATE_INTERPRETER, STATE_FRAME };
enum { CHUNK_AFTER_THREAD = 2 };
enum { FRAME_PREVIOUS = 1, FRAME_CODE, FRAME_INSTRUCTION, FRAME_LOCALS, FRAME_BYTECODE_COPY = 7 };
enum {
    CODE_FILE = 1,
    CODE_NAME = 3,
    CODE_LINE_TABLE,
    CODE_FIRST_LINE,
    CODE_INSTRUCTIONS = 9,
    CODE_BYTECODE_COPIES
};
enum { OBJECT_TYPE = 1 };
enum { TYPE_FLAGS = 3 };
enum { HEAP_TYPE_SHARED_KEYS = 1 };
enum { DICT_KEYS = 1, DICT_VALUES };
enum { BYTES_LENGTH = 1, BYTES_DATA };
enum { STRING_STATE = 1, STRING_LENGTH, STRING_ASCII_DATA };
enum { GENERATOR_FRAME = 2 };

enum { WORD = sizeof(uint64_t) };

// Words that must agree lie all over it, so one that was added or removed anywhere before them shows.
static bool has_shape(const uint64_t *words, const struct shape *shape) {
    const uint64_t *frame = words + shape->frame, *code = words + shape->code,
                   *object = words + shape->object;
    for (int index = shape->state; index <= shape->string + STRING_ASCII_DATA; index++)
        if (words[index] > UINT16_MAX) return false;
    return words[shape->thread + CHUNK_AFTER_THREAD] + WORD <= PYTHON_STATE_BYTES &&
           words[shape->thread] + WORD <= words[shape->thread + CHUNK_AFTER_THREAD] &&
           words[shape->state + STATE_FRAME] < words[shape->thread] &&
           (!shape->base_frame || words[shape->base_frame] < words[shape->thread]) &&
           frame[FRAME_LOCALS] + WORD == frame[SIZE] && code[CODE_INSTRUCTIONS] + WORD == code[SIZE] &&
           object[OBJECT_TYPE] + WORD == object[SIZE] && words[shape->bytes + BYTES_LENGTH] == object[SIZE] &&
           words[shape->string + STRING_LENGTH] == object[SIZE];
}

static void read_threads(struct python_layout *layout, const uint64_t *words, const struct shape *shape) {
    const uint64_t *state = words + shape->state;
    layout->runtime_finalizing = (uint16_t)words[RUNTIME_FINALIZING];
    layout->interpreter.id = (uint16_t)words[INTERPRETER + INTERPRETER_ID];
    layout->interpreter.next = (uint16_t)words[INTERPRETER + INTERPRETER_NEXT];
    layout->interpreter.states = (uint16_t)words[INTERPRETER + INTERPRETER_STATES];
    layout->interpreter.modules = (uint16_t)words[shape->modules];
    layout->state.next = (uint16_t)state[STATE_NEXT];
    layout->state.interpreter = (uint16_t)state[STATE_INTERPRETER];
    layout->state.frame = (uint16_t)state[STATE_FRAME];
    layout->state.base_frame = shape->base_frame ? (uint16_t)words[shape->base_frame] : 0;
    layout->state.thread = (uint16_t)words[shape->thread];
    layout->state.chunk = (uint16_t)words[shape->thread + CHUNK_AFTER_THREAD];
}

static void read_frames(struct python_layout *layout, const uint64_t *words, const struct shape *shape) {
    const uint64_t *frame = words + shape->frame, *code = words + shape->code;
    layout->frame.size = (uint16_t)frame[FRAME_LOCALS];
    layout->frame.previous = (uint16_t)frame[FRAME_PREVIOUS];
    layout->frame.code = (uint16_t)frame[FRAME_CODE];
    layout->frame.instruction = (uint16_t)frame[FRAME_INSTRUCTION];
    layout->code.size = (uint16_t)code[CODE_INSTRUCTIONS];
    layout->code.name = (uint16_t)code[CODE_NAME];
    layout->code.file = (uint16_t)code[CODE_FILE];
    layout->code.first_line = (uint16_t)code[CODE_FIRST_LINE];
    layout->code.line_table = (uint16_t)code[CODE_LINE_TABLE];
    if (shape->minor < 14) return;
    layout->frame.bytecode_copy = (uint16_t)frame[FRAME_BYTECODE_COPY];
    layout->code.bytecode_copies = (uint16_t)code[CODE_BYTECODE_COPIES];
}

static void read_objects(struct python_layout *layout, const uint64_t *words, const struct shape *shape) {
    layout->object.size = (uint16_t)words[shape->object + SIZE];
    layout->object.type = (uint16_t)words[shape->object + OBJECT_TYPE];
    layout->type.flags = (uint16_t)words[shape->type + TYPE_FLAGS];
    layout->dict.keys = (uint16_t)words[shape->dict + DICT_KEYS];
    layout->dict.values = (uint16_t)words[shape->dict + DICT_VALUES];
    layout->bytes_data = (uint16_t)words[shape->bytes + BYTES_DATA];
    layout->string.state = (uint16_t)words[shape->string + STRING_STATE];
    layout->string.ascii_data = (uint16_t)words[shape->string + STRING_ASCII_DATA];

    // What not every version describes lies at a fixed distance from something that it does.
    layout->type.instance_size = layout->object.size + 2 * WORD;
    layout->type.dict_offset = layout->type.flags + 15 * WORD;
    layout->type.shared_keys = shape->heap_type ? (uint16_t)words[shape->heap_type + HEAP_TYPE_SHARED_KEYS]
                                                : layout->type.flags + 89 * WORD;
    layout->generator_frame = shape->generator ? (uint16_t)words[shape->generator + GENERATOR_FRAME]
                                               : layout->object.size + 7 * WORD;
    layout->string.data = layout->string.ascii_data + 2 * WORD;
    layout->string.width_shift = layout->is_free_threaded && shape->minor >= 14 ? 8 : 2;
}

bool python_debug_offsets_read(struct python_layout *layout, uint32_t version, const uint64_t *words) {
    // Until the first beta a version may still change how frames are linked and freed, which no offset shows.
    enum { BETA = 0xb0 };
    if (version >> 24 != 3 || (version & 0xff) < BETA) return false;

    const struct shape *shape = shapes;
    while (shape < shapes + COUNT_OF(shapes) && shape->minor != (version >> 16 & 0xff)) shape++;
    if (shape == shapes + COUNT_OF(shapes) || !text_after((const char *)words, "xdebugpy") ||
        words[VERSION] != version || !has_shape(words, shape))
        return false;
    arch_fill(layout, 0, sizeof *layout);
    layout->minor = shape->minor;
    layout->is_free_threaded = words[IS_FREE_THREADED];
    read_threads(layout, words, shape);
    read_frames(layout, words, shape);
    read_objects(layout, words, shape);
    return true;
}
