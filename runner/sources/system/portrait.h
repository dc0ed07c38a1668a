// What is known of a program before the recorder is told of it: its name, its arguments and its code.
#ifndef TICKPROF_SOURCES_SYSTEM_PORTRAIT_H
#define TICKPROF_SOURCES_SYSTEM_PORTRAIT_H

#include "sources/batch.h"

struct portrait {
    char *name;
    char *arguments; // NULL until they could be read.
    uint32_t arguments_size;
    VECTOR(struct code_event) code; // It owns each `path`.
    int parent_pid;                 // Zero where unknown.
    uint64_t exec_ns;               // Zero for one that was found running.
    bool is_of_kernel, is_unreadable;
};

// Of an exec that has just been made, with the kernel's name for it.
struct portrait *portrait_begin(const char *name, uint64_t exec_ns);

// Of a process that runs already, from /proc. For one that is gone it gives the same as the second.
struct portrait *portrait_take(int pid);
struct portrait *portrait_of_unknown(void);

void portrait_free(struct portrait *portrait);

void portrait_add_code(struct portrait *portrait, const struct code_event *code);

// False while an exec has not got as far as its arguments, or where they are gone.
bool portrait_read_arguments(struct portrait *portrait, int pid);

// Adds the program's EVENT_BEGIN and its code to the batch. `begin` has the ids and the time.
void portrait_announce(const struct portrait *portrait, struct event begin, struct batch *batch);

#endif
