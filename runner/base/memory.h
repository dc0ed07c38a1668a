// Allocation that never returns NULL: out of memory ends the process, which leaves a readable profile like
// any crash. Release every result with free().
#ifndef TICKPROF_BASE_MEMORY_H
#define TICKPROF_BASE_MEMORY_H

#include <stddef.h>
#include <stdio.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// The function is called before the abort, on any thread. It may exit, but not allocate.
void memory_on_exhaustion(void (*tell)(void));

// For where a library's allocation has failed.
_Noreturn void memory_exhausted(void);

void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *memory_copy_string(const char *text) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// A string that is built with stdio. It must not move while it is open.
struct memory_stream {
    FILE *file;
    char *text;
    size_t size;
};

void memory_stream_open(struct memory_stream *stream);
char *memory_stream_close(struct memory_stream *stream) __attribute__((returns_nonnull));

#endif
