#include "runtimes/python/reader/text.h"

#include <string.h>

static char *append_utf8(char *to, uint32_t point) {
    // Python stands these in for the bytes of a file's name that were not UTF-8.
    bool is_escaped_byte = point >= 0xdc80 && point <= 0xdcff;
    if (point < 0x80 || is_escaped_byte) {
        *to = (char)point;
        return to + 1;
    }
    unsigned rest = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    *to++ = (char)(0xff80 >> rest | point >> 6 * rest);
    while (rest--) *to++ = (char)(0x80 | (point >> 6 * rest & 63));
    return to;
}

void python_text_decode(struct wire_python_text text, const uint8_t *bytes, char utf8[PYTHON_MAX_UTF8]) {
    for (size_t index = 0; index < text.length; index++) {
        uint32_t point = 0;
        memcpy(&point, bytes + index * text.width, text.width);
        utf8 = append_utf8(utf8, point);
    }
    *utf8 = '\0';
}
