#include "os/usage/kernel_text.h"

#include "base/vector.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CHUNK_BYTES = 4096 };

char *kernel_text_read(const char *path_format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    int length = vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    VECTOR(char) text = {0};
    int descriptor = length < PATH_MAX ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    while (descriptor >= 0) {
        VECTOR_RESERVE(&text, text.count + CHUNK_BYTES);
        ssize_t size = read(descriptor, text.items + text.count, CHUNK_BYTES);
        if (size <= 0) break;
        text.count += (size_t)size;
    }
    if (descriptor >= 0) close(descriptor);
    VECTOR_PUSH(&text, '\0');
    return text.items;
}

struct measure kernel_text_number(const char *text, const char *key, double unit) {
    for (const char *found = text; (found = strstr(found, key)); found++) {
        if (found > text && found[-1] != '\n') continue;
        char *end;
        long long number = strtoll(found + strlen(key), &end, 10);
        if (end > found + strlen(key) && number >= 0) return MEASURE((double)number * unit);
    }
    return (struct measure){0};
}
