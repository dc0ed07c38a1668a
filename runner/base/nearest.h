// Suggestions for a word that matched nothing.
#ifndef TICKPROF_BASE_NEAREST_H
#define TICKPROF_BASE_NEAREST_H

#include "base/vector.h"

// "; did you mean 'a' or 'b'?", or "" where nothing is near. The caller frees it.
char *nearest_phrase(const char *word, const string_list *candidates);

#endif
