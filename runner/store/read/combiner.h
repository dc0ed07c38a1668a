// Reads several files into one profile. Runs and all that belongs to them stay apart; equal modules, files,
// functions, locations and stacks become one row, so that memory follows what is distinct.
#ifndef TICKPROF_STORE_READ_COMBINER_H
#define TICKPROF_STORE_READ_COMBINER_H

#include "base/map.h"
#include "store/read/totals.h"
#include "store/table.h"

// Set `profile`, which starts zeroed, and zero the rest.
struct combiner {
    struct profile *profile;
    struct map interned[TABLE_FIRST_STREAMED]; // From contents to ids.
    struct map runs;                           // To the path that each came from.
    struct totals totals;
    const char *repeated[2]; // The first two paths that hold the same run, or NULL.
};

// As profile_read. Samples are visited with the ids of the combined profile. Borrows `path`. Runs whose
// metrics of one name differ in unit or kind are refused.
bool combiner_read(struct combiner *combiner, const char *path, struct profile_visitor visitor,
                   struct error *error);

// Leaves the profile.
void combiner_free(struct combiner *combiner);

#endif
