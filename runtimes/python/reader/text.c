#include "runtimes/python/reader/text.h"

#include "base/utf8.h"

#include <string.h>

void python_text_decode(struct wire_python_text text, const uint8_t *bytes, char utf8[PYTHON_MAX_UTF8]) {
    for (size_t index = 0; index < text.length; index++) {
        uint32_t point = 0;
        memcpy(&point, bytes + index * text.width, text.width);
        // Python stands these in for the bytes of a file's name that were not UTF-8.
        if (point >= 0xdc80 && point <= 0xdcff)
            *utf8++ = (char)point;
        else
            utf8 = utf8_append(utf8, point);
    }
    *utf8 = '\0';
}
