// Stacks as the writer of a Python, Java or JavaScript program thinks of them. The frames of the interpreter
// or VM go, with the system's libraries that they call, and their time counts for the nearest frame that
// stays. Other native code, such as an extension module, stays. A runtime's work that no function of the
// language has asked for is one row, such as "[Java runtime]".
#ifndef TICKPROF_QUERY_LANGUAGE_FRAMES_H
#define TICKPROF_QUERY_LANGUAGE_FRAMES_H

#include "store/profile.h"

// Adds the folded stacks to the profile. Returns the folded one for each id that it had before, or NULL where
// it has no function of such a language. The caller frees that.
uint32_t *language_frames_fold(struct profile *profile);

#endif
