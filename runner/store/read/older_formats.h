// How each released format differs from the one after it. A file is read through the steps from its own
// format on, and is not changed.
//
// A new format raises FORMAT_VERSION, and adds a format_N.c for the one that it replaces and a line to the
// list in profile_read.c. A step describes the tables that were given up, so messages name the file's own
// columns.
#ifndef TICKPROF_STORE_READ_OLDER_FORMATS_H
#define TICKPROF_STORE_READ_OLDER_FORMATS_H

#include "store/read/loader.h"

// Stands in for loader_read_table.
typedef void table_stand_in(struct loader *loader);

struct format_step {
    const struct added_column *added_columns;
    size_t added_column_count;

    // For the tables that the older format lacks, or has in another shape. Of several steps, the oldest
    // counts.
    table_stand_in *stand_ins[TABLE_COUNT];
};

extern const struct format_step format_1_step;

#endif
