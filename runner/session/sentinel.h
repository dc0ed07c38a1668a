// A small child in the runner's process group, which does what the runner cannot do for itself.
#ifndef TICKPROF_SESSION_SENTINEL_H
#define TICKPROF_SESSION_SENTINEL_H

#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

struct sentinel {
    pid_t pid; // Not positive where there is none; then it saw nothing, and watches nothing.
    int channel;
};

// Call with the signals of interest blocked, and before any thread has started. If the runner is killed,
// the sentinel removes the files `leftovers`.
struct sentinel sentinel_start(const string_list *leftovers);
void sentinel_stop(struct sentinel *sentinel);

// Whether it got that signal too, which means that it went to the whole group.
bool sentinel_saw(const struct sentinel *sentinel, int signal);

// Until its next question it continues the runner whenever that process is not stopped. False if it cannot.
bool sentinel_watch(const struct sentinel *sentinel, pid_t stopped);

#endif
