// The text files of /proc and of cgroups.
#ifndef TICKPROF_OS_USAGE_KERNEL_TEXT_H
#define TICKPROF_OS_USAGE_KERNEL_TEXT_H

#include "domain/figure_names.h"

// The whole file, to free; empty where it cannot be read.
char *kernel_text_read(const char *path_format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// The number after `key` at the start of a line, times `unit`. The key includes its colon or space.
struct measure kernel_text_number(const char *text, const char *key, double unit);

#endif
