// Where CPython keeps what we read, in bytes. A test checks each number against each version's own headers.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_LAYOUT_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_LAYOUT_H

#include <stdint.h>

// The same in every supported version.
enum {
    PYTHON_OBJECT_TYPE = 8, // After the reference count.
    PYTHON_OBJECT_LENGTH = 16,
    PYTHON_TYPE_SIZE = 32,
    PYTHON_TYPE_FLAGS = 168,
    PYTHON_TYPE_READY = 1 << 12,
    PYTHON_BYTES_DATA = 32,
    PYTHON_STRING_STATE = 32,
    PYTHON_STRING_WIDTH_SHIFT = 2,
    PYTHON_STRING_COMPACT = 1 << 5,
    PYTHON_STRING_ASCII = 1 << 6,
    PYTHON_CHUNK_SIZE = 8, // After the link to the previous chunk.
    PYTHON_FRAME_BYTES = 72,
    PYTHON_STATE_BYTES = 304, // No field that we read of a thread's state ends later.
};

struct python_layout {
    uint16_t minor;
    uint16_t runtime_finalizing; // From 3.13 it holds the field's offset, which patch releases change.
    struct {
        uint16_t thread, frame, chunk; // In 3.11 and 3.12 `frame` leads to a _PyCFrame.
    } state;
    struct {
        uint16_t frame, previous;
    } cframe;
    struct {
        uint16_t previous, code, instruction;
    } frame;
    struct {
        uint16_t size, name, file, first_line, line_table; // From 3.11 the instructions follow at `size`.
    } code;
    struct {
        uint16_t ascii_data, data;
    } string;
    uint16_t generator_frame;
};

enum { PYTHON_OLDEST = 9, PYTHON_NEWEST = 13 };

static const struct python_layout python_layouts[PYTHON_NEWEST - PYTHON_OLDEST + 1] = {
    {9, 16, {176, 24, 0}, {0, 0}, {24, 32, 104}, {176, 112, 104, 40, 120}, {48, 72}, 0},
    {10, 16, {176, 24, 0}, {0, 0}, {24, 32, 96}, {176, 112, 104, 40, 120}, {48, 72}, 0},
    {11, 24, {152, 56, 296}, {8, 16}, {48, 32, 56}, {184, 128, 112, 72, 136}, {48, 72}, 80},
    {12, 24, {136, 56, 232}, {0, 8}, {8, 0, 56}, {192, 128, 112, 68, 136}, {40, 56}, 72},
    {13, 32, {152, 72, 232}, {0, 0}, {8, 0, 56}, {200, 128, 112, 68, 136}, {40, 56}, 72},
};

#endif
