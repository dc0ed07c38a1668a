// The executable mappings of a traced process, as they have been announced.
#ifndef TICKPROF_SOURCES_PTRACE_MAPPED_CODE_H
#define TICKPROF_SOURCES_PTRACE_MAPPED_CODE_H

#include "sources/collector.h"

struct code_range {
    uint64_t start, end, file_offset, inode;
};

// Starts zeroed.
struct mapped_code {
    VECTOR(struct code_range) ranges;
    uint64_t next_poll_ns;
};

// Whether a sample at that address should wait for a poll.
bool mapped_code_is_stale(const struct mapped_code *known, uint64_t address);

// Posts what has changed, as events of that process.
void mapped_code_poll(struct mapped_code *known, pid_t pid, uint64_t process_id, struct collector *collector);

#endif
