// What the two halves of the CPython support say to each other.
#ifndef TICKPROF_RUNTIMES_PYTHON_WIRE_H
#define TICKPROF_RUNTIMES_PYTHON_WIRE_H

#include <stdint.h>

enum wire_python_kind {
    WIRE_PYTHON_HELLO = 1, // wire_python_hello, before a process's first sample
    WIRE_PYTHON_CODE,      // wire_python_code, before the first sample that refers to it
    WIRE_PYTHON_HIDDEN,    // No payload: the program seems to be a Python that exports nothing
};

struct wire_python_hello {
    uint64_t evaluator; // The address of _PyEval_EvalFrameDefault.
    uint64_t minor;     // The N of 3.N. Zero for a version or build that is not supported.
};

enum {
    WIRE_PYTHON_SLOTS = 16384,
    WIRE_PYTHON_MAX_CHARACTERS = 1024,
    WIRE_PYTHON_MAX_LINE_TABLE = 256 * 1024,
    WIRE_PYTHON_MAX_THREAD_NAME = 512, // Bytes.
};

// As CPython stores a string: code points of 1, 2 or 4 bytes each.
struct wire_python_text {
    uint16_t length, width;
};

// A code object, followed by its name, its file's name and its line table, without padding.
// Both sides keep the same table of slots, so the sender knows what the runner still remembers.
struct wire_python_code {
    uint64_t key; // A hash of the contents, since addresses are reused.
    uint32_t slot, first_line, line_table_size, minor;
    struct wire_python_text name, file;
};

enum wire_python_entry_type {
    WIRE_PYTHON_FRAME,
    WIRE_PYTHON_ANCHOR, // From 3.11: the frames since the last anchor run in the native frame at `address`.
    WIRE_PYTHON_CUT,    // The outer frames are missing.
    WIRE_PYTHON_THREAD_NAME, // Only the first. The characters of `text` take the place of the next entries.
};

// A sample is an array of these, innermost first.
struct wire_python_entry {
    union {
        uint64_t key;
        uint64_t address;
        struct wire_python_text text;
    };
    int32_t offset; // Of the current instruction, in bytes; negative before the first.
    uint16_t slot, type;
};

static inline unsigned wire_python_entries_for(struct wire_python_text text) {
    return ((unsigned)text.length * text.width + sizeof(struct wire_python_entry) - 1) /
           sizeof(struct wire_python_entry);
}

_Static_assert(sizeof(struct wire_python_code) == 32 && sizeof(struct wire_python_entry) == 16,
               "wire layout");

#endif
