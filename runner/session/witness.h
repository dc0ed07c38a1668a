// A small child in the runner's process group, which does what the runner cannot do for itself.
#ifndef TICKPROF_SESSION_WITNESS_H
#define TICKPROF_SESSION_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
    pid_t pid; // Not positive where there is none; then it saw nothing, and watches nothing.
    int channel;
};

// Call with the signals of interest blocked, and before any thread has started. If the runner is killed,
// the witness removes the file `leftover`.
struct witness witness_start(const char *leftover);
void witness_stop(struct witness *witness);

// Whether it got that signal too, which means that it went to the whole group.
bool witness_saw(const struct witness *witness, int signal);

// Until its next question it continues the runner whenever that process is not stopped. False if it cannot.
bool witness_watch(const struct witness *witness, pid_t stopped);

#endif
