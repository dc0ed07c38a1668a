// The three formats in which CPython maps instructions to lines.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_LINES_H
#define TICKPROF_RUNTIMES_PYTHON_READER_LINES_H

#include <stddef.h>
#include <stdint.h>

struct python_lines {
    const uint8_t *table;
    size_t size;
    uint32_t first_line, minor;
};

// `offset` is in bytes. An instruction without a line of its own gets the one before it. Zero where the table
// ends too soon.
uint32_t python_lines_find(const struct python_lines *lines, int32_t offset);

#endif
