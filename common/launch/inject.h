// Wraps a new program's environment in the variables that bring the library in, and unwraps it again:
//
//     the program's own variables...  ASAN_OPTIONS  TICKPROF_TICKET  LD_PRELOAD  TICKPROF_END
//
// Ours come last, so the program's strings lie as they do without us: a process title is written over them.
// The loader obeys the last LD_PRELOAD. AddressSanitizer obeys the first ASAN_OPTIONS, so the program's own
// is masked, by another name of the same length. It then sees exactly the environment that it was given.
#ifndef TICKPROF_COMMON_LAUNCH_INJECT_H
#define TICKPROF_COMMON_LAUNCH_INJECT_H

#include "wire/pool.h"

#include <stdbool.h>

// The value of the first variable that starts with `prefix`, such as "PATH=", or NULL. `environment` may be
// NULL.
const char *inject_find(char *const *environment, const char *prefix);

// False unless the environment is wrapped.
bool inject_read_ticket(char *const *environment, struct wire_ticket *ticket);

// Builds the wrapped environment in `space`, of inject_size bytes. Replaces a wrapping that is there already.
size_t inject_size(char *const *environment, const struct wire_settings *settings);
char **inject_wrap(void *space, char *const *environment, const struct wire_settings *settings,
                   const struct wire_ticket *ticket);

// Unwraps, in place, the wrapped environment that the kernel put on the stack. For the library's constructor,
// which calls the second last of all: that takes the mask off, and erases our strings.
void inject_unwrap(char **environment);
void inject_restore_strings(void);

#endif
