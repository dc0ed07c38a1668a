// The functions in .gopclntab, which Go needs for its own tracebacks and so keeps in a stripped binary.
#ifndef TICKPROF_CODE_IMAGE_GO_TABLE_H
#define TICKPROF_CODE_IMAGE_GO_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef void go_function_taker(void *context, uint64_t start, uint64_t end, const char *name);

// For Go 1.18 and later. The names point into `bytes`.
void go_table_read(const char *bytes, size_t size, go_function_taker *take, void *context);

#endif
