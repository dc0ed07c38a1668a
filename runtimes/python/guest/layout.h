// Where CPython keeps what we read, in bytes. A test checks each number against each version's own headers.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_LAYOUT_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

// What no version describes, or is the same in all that have it.
enum {
    PYTHON_TYPE_READY = 1 << 12,
    PYTHON_TYPE_INLINE_VALUES = 1 << 2, // From 3.13.
    PYTHON_TYPE_MANAGED_DICT = 1 << 4,  // From 3.11.
    PYTHON_STRING_COMPACT = 1 << 3,     // These two follow the width in a string's state.
    PYTHON_STRING_ASCII = 1 << 4,
    PYTHON_CHUNK_SIZE = 8,    // After the link to the previous chunk.
    PYTHON_STATE_BYTES = 320, // No field that we read of a thread's state ends later.
    PYTHON_REFERENCE_TAG = 3, // From 3.14 a frame keeps flags in these bits of a pointer.

    PYTHON_KEYS_SIZE = 8,  // From 3.11 a byte with its logarithm.
    PYTHON_KEYS_KIND = 10, // From 3.11. Zero unless all keys are strings.
    PYTHON_KEYS_INDEX = 32,
    PYTHON_OLD_KEYS_INDEX = 40, // Up to 3.10.
    PYTHON_VALUES_ITEMS = 8,    // From 3.13.
    PYTHON_DICT_BEFORE = 24,    // From 3.11 an object's dictionary is linked in front of it.

    // From 3.14 the upper half of a reference count has these flags.
    PYTHON_IMMORTAL = 1 << 16,
    PYTHON_STATIC = 4 << 16,

    // In a free-threaded build.
    PYTHON_FREE_THREADED_DICT_BEFORE = 8,
    PYTHON_LOCAL_COUNT = 12,
    PYTHON_SHARED_COUNT = 16,
    PYTHON_SHARED_COUNT_FLAGS = 3,
    PYTHON_BYTECODE_COPIES = 8, // After their number.
};

// A field that a version or build lacks is zero.
struct python_layout {
    uint16_t minor; // The N of 3.N.
    bool is_free_threaded;
    uint16_t runtime_finalizing;
    struct {
        uint16_t id, next, states, modules;
    } interpreter;
    struct {
        uint16_t next, interpreter, thread, chunk;
        uint16_t frame;      // In 3.11 and 3.12 it leads to a _PyCFrame.
        uint16_t base_frame; // From 3.15 the chain of frames ends in this dummy.
    } state;
    struct {
        uint16_t frame, previous;
    } cframe;
    struct {
        uint16_t size, previous, code, instruction, bytecode_copy;
    } frame;
    struct {
        uint16_t size; // From 3.11 the instructions follow here.
        uint16_t name, file, first_line, line_table, bytecode_copies;
    } code;
    struct {
        uint16_t size, type; // A length, or a module's dictionary, follows at `size`.
    } object;
    struct {
        uint16_t instance_size, flags, dict_offset, shared_keys;
    } type;
    struct {
        uint16_t state, width_shift, ascii_data, data;
    } string;
    struct {
        uint16_t keys, values;
    } dict;
    uint16_t bytes_data, generator_frame;
};

// For the versions that do not describe themselves: see debug_offsets.h. `version` is as PY_VERSION_HEX.
bool python_layout_look_up(struct python_layout *layout, uint32_t version);

#endif
