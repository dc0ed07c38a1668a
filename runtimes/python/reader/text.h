// CPython's strings, as the wire carries them.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_TEXT_H
#define TICKPROF_RUNTIMES_PYTHON_READER_TEXT_H

#include "runtimes/python/wire.h"

#include <stdbool.h>
#include <stddef.h>

enum { PYTHON_MAX_UTF8 = 4 * WIRE_PYTHON_MAX_CHARACTERS + 1 };

static inline size_t python_text_size(struct wire_python_text text) {
    return (size_t)text.length * text.width;
}

static inline bool python_text_is_valid(struct wire_python_text text) {
    return text.length <= WIRE_PYTHON_MAX_CHARACTERS &&
           (text.width == 1 || text.width == 2 || text.width == 4);
}

// Of a valid text.
void python_text_decode(struct wire_python_text text, const uint8_t *bytes, char utf8[PYTHON_MAX_UTF8]);

#endif
