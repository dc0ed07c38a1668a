// Writes UTF-8, for text that a runtime keeps in another form.
#ifndef TICKPROF_BASE_UTF8_H
#define TICKPROF_BASE_UTF8_H

#include <stdint.h>

enum { UTF8_MAX_BYTES = 4 };

// Returns the end. A surrogate, or a number that is no character, becomes U+FFFD.
char *utf8_append(char *to, uint32_t point);

#endif
