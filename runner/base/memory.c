#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*tell)(void)) { on_exhaustion = tell; }

void memory_exhausted(void) {
    if (on_exhaustion) on_exhaustion();
    abort();
}

static void *checked(void *memory) {
    if (!memory) memory_exhausted();
    return memory;
}

void *memory_zeroed(size_t count, size_t size) { return checked(calloc(count ? count : 1, size ? size : 1)); }

void *memory_resize(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *memory_copy(const void *bytes, size_t size) {
    void *copy = memory_resize(NULL, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_copy_string(const char *text) { return checked(strdup(text)); }

char *memory_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void memory_stream_open(struct memory_stream *stream) {
    stream->file = checked(open_memstream(&stream->text, &stream->size));
}

char *memory_stream_close(struct memory_stream *stream) {
    return checked(fclose(stream->file) == 0 ? stream->text : NULL);
}
