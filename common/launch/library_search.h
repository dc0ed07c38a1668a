// Finds a library where glibc's loader would. It knows $ORIGIN but no other variable, and no folders for
// particular CPUs.
#ifndef TICKPROF_COMMON_LAUNCH_LIBRARY_SEARCH_H
#define TICKPROF_COMMON_LAUNCH_LIBRARY_SEARCH_H

#include "common/launch/head.h"

#include <limits.h>

// Too large for a stack.
struct library_search {
    const char *name;
    char path[PATH_MAX]; // The result.
    struct head head;
};

// In a list of folders such as DT_RUNPATH, whose $ORIGIN is the folder of the file `owner`.
bool library_search_in(struct library_search *search, const char *folders, const char *owner);

// In the loader's cache, and then in the usual folders.
bool library_search_in_system(struct library_search *search);

#endif
