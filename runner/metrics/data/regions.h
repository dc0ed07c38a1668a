// What one program has mapped besides its modules: the files that the preload tells of, and what /proc shows.
#ifndef TICKPROF_METRICS_DATA_REGIONS_H
#define TICKPROF_METRICS_DATA_REGIONS_H

#include "base/vector.h"
#include "sources/event.h"

enum region_kind { REGION_UNKNOWN, REGION_ANONYMOUS, REGION_MAIN_STACK, REGION_FILE };

struct region {
    uint64_t start, end;
    enum region_kind kind;
    char *path;          // Of a file.
    uint64_t file_bytes; // All that is mapped of it.
};

struct region_list {
    VECTOR(struct region) sorted;
    uint64_t time_ns; // Of a reading.
};

// Empty when zeroed.
struct regions {
    struct region_list told;
    struct region_list readings[2]; // The latest first.
    uint64_t next_reading_ns;
};

void regions_free(struct regions *regions);

// One of the kind WIRE_CODE_DATA.
void regions_on_event(struct regions *regions, const struct code_event *event);

// Reads /proc if what is known is older than the sample, at a bounded cost. The path lasts until the next
// call.
struct region regions_find(struct regions *regions, int pid, uint64_t address, uint64_t time_ns);

#endif
