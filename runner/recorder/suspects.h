// Deaths that sampling may have caused: by SIGPROF, whose action a program can reset unseen, and by SIGSYS,
// from a seccomp filter that was installed unseen.
#ifndef TICKPROF_RECORDER_SUSPECTS_H
#define TICKPROF_RECORDER_SUSPECTS_H

#include "store/write/writer.h"

struct suspects {
    int64_t count;
    char options[2048]; // For a shell: " --exclude NAME" for each program, as far as one run can take them.
};

// For a program that had the library's timers. `name` is one that --exclude is matched against.
void suspects_on_death(struct suspects *suspects, const char *name, int64_t signal);

// As a note, if there are any.
void suspects_write(const struct suspects *suspects, struct writer *writer, uint32_t run_id);

#endif
