// Runs a task in a child process, where it can be ended at any time and its crash is only an error. Debug
// files may be huge, damaged, or on a server that never answers. Call it while no other thread runs.
#ifndef TICKPROF_CODE_SYMBOLS_ISOLATED_H
#define TICKPROF_CODE_SYMBOLS_ISOLATED_H

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

struct isolation {
    uint64_t limit_ns;
    bool (*should_go_on)(void *context); // Asked several times a second.
    void *context;
    uint64_t stall_ns; // Unless zero: give up on a task that has slept for so long without using the CPU.
    const int *descriptors; // Those that the task needs, of which any may be -1. It has no others.
    size_t descriptor_count;
};

// All that the task wrote, and a NUL after it. The caller frees `bytes`, which is NULL after a failure.
struct isolated_output {
    char *bytes;
    size_t size;
    bool has_stalled;
};

typedef void isolated_task(const void *argument, FILE *out);

// The error's words follow the name of the task: "took over 60 s".
bool isolated_run(const struct isolation *isolation, isolated_task *task, const void *argument,
                  struct isolated_output *output, struct error *error);

#endif
