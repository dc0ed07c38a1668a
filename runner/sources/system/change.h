// What perf reports of a process besides its samples.
#ifndef TICKPROF_SOURCES_SYSTEM_CHANGE_H
#define TICKPROF_SOURCES_SYSTEM_CHANGE_H

#include "sources/perf/record.h"

struct change {
    enum change_type { CHANGE_FORK, CHANGE_EXEC, CHANGE_NAME, CHANGE_MAPPING, CHANGE_EXIT } type;
    int pid, tid;               // Of the thread that is new, or that it is about.
    int parent_pid, parent_tid; // Of a fork, which is also how a thread begins.
    const char *name;           // Of an exec or a renaming.
    struct code_event code;     // Of a mapping.
};

// Its texts are copied to the batch. False for another kind of record, and for a damaged one.
bool change_decode(const struct perf_record *record, struct batch *batch, struct change *change);

// Takes the kernel's name for what is mapped, which may be NULL, and borrows it.
struct code_event change_describe_code(uint64_t start, uint64_t end, uint64_t file_offset, uint64_t inode,
                                       const char *name);

#endif
