// A report's samples by the data that they waited for. It must have been loaded with `keeps_accesses`.
#ifndef TICKPROF_QUERY_DATA_USE_H
#define TICKPROF_QUERY_DATA_USE_H

#include "query/report.h"

// These follow those of data_kind, for samples without an access.
enum { DATA_IN_KERNEL = DATA_KIND_COUNT, DATA_OF_TICKPROF, DATA_UNKNOWN, DATA_ROW_KIND_COUNT };

// A line of the program's own.
struct data_line {
    const struct profile_frame *frame;
    uint32_t callee_id; // The library's function that has touched the data for it; or zero.
    struct amount amount;
};

// One object in all processes and runs, or all blocks from one line.
struct data_row {
    struct map_key identity; // The same in another report on the same files.
    unsigned kind;
    const struct data_object_row *object; // One of them; or NULL.
    const struct profile_frame *site;     // Of the heap; else NULL.
    uint64_t site_offset;                 // In its function, where it has no line; else zero.
    const struct profile_frame *caller;   // Of a site that makes large blocks for several; else NULL.
    int64_t size, block_size;             // Zero where unknown.
    struct amount amount;
    int64_t exact_value;
    VECTOR(struct data_line) lines; // The largest first.
};

typedef VECTOR(struct data_row) data_row_list;

// The largest comes first. They add up to the report's total, and last as long as the report.
data_row_list data_use_build(const struct report *report);
void data_use_free(data_row_list *rows);

#endif
