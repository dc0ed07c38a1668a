// Deaths that sampling may have caused: by a tick, whose action a program can reset unseen, and by SIGSYS,
// from a seccomp filter that was installed unseen.
#ifndef TICKPROF_MODEL_SUSPECTS_H
#define TICKPROF_MODEL_SUSPECTS_H

#include "model/notes.h"

#include <stdbool.h>

struct suspects {
    uint64_t count;
    char options[2048]; // For a shell: " --exclude NAME" for each program, as far as one run can take them.
    char *advice;       // The end of the note. Free it after the notes.
};

// For a program that had a sampler's timers. `name` is one that --exclude is matched against.
void suspects_on_death(struct suspects *suspects, struct notes *notes, const char *name, int signal,
                       bool is_placed);

#endif
