#include "runtimes/python/reader/lines.h"

// 3.9: pairs of steps, in bytes and in lines, to the start of each line.
static int64_t find_in_starts(const struct python_lines *lines, int64_t offset) {
    int64_t line = lines->first_line;
    for (size_t at = 0; at + 1 < lines->size && (offset -= lines->table[at]) >= 0; at += 2)
        line += (int8_t)lines->table[at + 1];
    return line;
}

// 3.10: pairs of a range's size and the step to its line.
static int64_t find_in_ranges(const struct python_lines *lines, int64_t offset) {
    enum { NO_LINE = -128 };
    int64_t line = lines->first_line;
    for (size_t at = 0; at + 1 < lines->size; at += 2) {
        if ((int8_t)lines->table[at + 1] != NO_LINE) line += (int8_t)lines->table[at + 1];
        if ((offset -= lines->table[at]) < 0) return line;
    }
    return 0;
}

// Six bits a byte, lowest first, and the very lowest is the sign.
static int64_t signed_number(const struct python_lines *lines, size_t at) {
    int64_t number = 0;
    for (unsigned shift = 0; at < lines->size && shift < 36; at++, shift += 6) {
        number |= (int64_t)(lines->table[at] & 63) << shift;
        if (!(lines->table[at] & 64)) break;
    }
    return number & 1 ? -(number >> 1) : number >> 1;
}

// From 3.11: only an entry's first byte has the top bit. It holds the form and the number of 2-byte units.
static int64_t find_in_locations(const struct python_lines *lines, int64_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14 };
    int64_t line = lines->first_line;
    for (size_t at = 0; at < lines->size; at++) {
        uint8_t head = lines->table[at];
        if (!(head & 128)) continue;
        int form = head >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += signed_number(lines, at + 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        if ((offset -= 2 * (int64_t)((head & 7) + 1)) < 0) return line;
    }
    return 0;
}

uint32_t python_lines_find(const struct python_lines *lines, int32_t offset) {
    if (offset < 0) return lines->first_line;
    int64_t line = lines->minor <= 9    ? find_in_starts(lines, offset)
                   : lines->minor == 10 ? find_in_ranges(lines, offset)
                                        : find_in_locations(lines, offset);
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
