// The mounts of cgroup hierarchies, from the text of a mountinfo.
#ifndef TICKPROF_OS_USAGE_CGROUP_MOUNTS_H
#define TICKPROF_OS_USAGE_CGROUP_MOUNTS_H

#include <stdbool.h>

struct cgroup_mount {
    const char *root; // The cgroup that it shows at its top.
    const char *point;
    const char *options; // For v1 its controllers are among them.
    bool is_v1;
};

// Takes lines off the text, which it changes, up to the next such mount. False at the end.
bool cgroup_mounts_next(char **text, struct cgroup_mount *mount);

// Whether the word is in a list with commas.
bool cgroup_list_holds(const char *list, const char *word);

// What follows `root` in `path`: empty, or from a slash on. NULL where the path lies elsewhere.
const char *cgroup_path_below(const char *path, const char *root);

#endif
