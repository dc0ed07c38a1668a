// This process's rank in an MPI or Slurm job, and the profile's name that follows from it.
#ifndef TICKPROF_SESSION_RANK_H
#define TICKPROF_SESSION_RANK_H

#include "base/error.h"

#include <stdint.h>

struct rank {
    int64_t number, count; // Either is -1 where the launcher does not say.
    bool has_peers;        // Other ranks run the same command, or may.
};

struct rank rank_from_environment(void);

// Expands %r, %h, %p and %% in `pattern`, and adds the rank where the ranks would otherwise share the name.
// It may wait half a second to see how the others name their files. The caller frees the result.
char *rank_expand_name(struct rank rank, const char *pattern);

// The next default name of a rank. Each rank and size of job counts on its own, so the ranks of one job agree
// on the number without talking.
char *rank_default_name(struct rank rank, struct error *error);

#endif
