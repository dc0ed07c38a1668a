#include "base/utf8.h"

char *utf8_append(char *to, uint32_t point) {
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (point > 0x10ffff || (point >= 0xd800 && point < 0xe000)) point = 0xfffd;
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *to++ = (char)(leads[following] | point >> 6 * following);
    while (following--) *to++ = (char)(0x80 | (point >> 6 * following & 0x3f));
    return to;
}
