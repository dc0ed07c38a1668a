// Reads a profile's file, of this format or an older one, and checks all of it.
#ifndef TICKPROF_STORE_READ_PROFILE_READ_H
#define TICKPROF_STORE_READ_PROFILE_READ_H

#include "base/error.h"
#include "store/profile.h"

// Fills a zeroed profile from a file, and then visits its samples in the order in which they were first
// written (in format 1, CPU time before waits). After a failure the profile is good for nothing but
// profile_free. For several files, see combiner.h.
bool profile_read(struct profile *profile, const char *path, struct profile_visitor visitor,
                  struct error *error);

#endif
