// What <string.h> would give. Sanitizers and other preloads replace those functions, and object to a copy of
// a whole stack or to a call before their own start.
#ifndef TICKPROF_COMMON_BARE_BYTES_H
#define TICKPROF_COMMON_BARE_BYTES_H

#include "common/arch/bytes.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// Returns the end of the copy.
static inline void *bytes_copy(void *to, const void *from, size_t size) { return arch_copy(to, from, size); }

static inline size_t text_length(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

// What follows `prefix` in `text`, or NULL where it starts otherwise.
static inline const char *text_after(const char *text, const char *prefix) {
    for (; *prefix; prefix++, text++)
        if (*text != *prefix) return NULL;
    return text;
}

static inline bool text_equal(const char *left, const char *right) {
    const char *rest = text_after(left, right);
    return rest && !*rest;
}

static inline const char *text_base_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/') name = path + 1;
    return name;
}

// These write a NUL too, and return its address.
static inline char *text_append(char *to, const char *text) {
    return (char *)bytes_copy(to, text, text_length(text) + 1) - 1;
}

static inline char *text_append_decimal(char *to, uint32_t number) {
    char digits[11] = {0}, *first = &digits[10];
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    return text_append(to, first);
}

static inline char *text_append_hex(char *to, uint64_t word) {
    for (int shift = 60; shift >= 0; shift -= 4) *to++ = "0123456789abcdef"[(word >> shift) & 15];
    *to = '\0';
    return to;
}

#endif
