#include "os/usage/cgroup.h"

#include "base/memory.h"
#include "base/vector.h"
#include "os/usage/cgroup_mounts.h"
#include "os/usage/kernel_text.h"

#include <string.h>
#include <unistd.h>

// A count of throttled time, and where it stood at first.
struct throttle_counter {
    char *path;
    double first_seconds;
};

struct cgroup {
    bool is_v1;
    string_list folders; // Its own, then its ancestors'.
    VECTOR(struct throttle_counter) counters;
};

// Lines are "id:controllers:path". A controller that v1 has is absent from v2, whose line has the id 0.
static char *find_path(const char *membership, bool *is_v1) {
    char *copy = memory_copy_string(membership), *rest = copy;
    const char *path = "";
    for (char *line; !*is_v1 && (line = strsep(&rest, "\n"));) {
        const char *id = strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && ((*is_v1 = cgroup_list_holds(controllers, "cpu")) || strcmp(id, "0") == 0)) path = line;
    }
    char *found = memory_copy_string(path);
    free(copy);
    return found;
}

static void list_levels(string_list *folders, const char *mount_point, const char *below) {
    for (const char *end = below + strlen(below); end; end = memrchr(below, '/', (size_t)(end - below)))
        VECTOR_PUSH(folders, memory_format("%s%.*s", mount_point, (int)(end - below), below));
}

// Takes the mount that shows the most levels, of those in which the cgroup's folder is not covered up.
static void find_folders(struct cgroup *cgroup, const char *path, const char *mounts) {
    char *copy = memory_copy_string(mounts), *rest = copy;
    for (struct cgroup_mount mount; cgroup_mounts_next(&rest, &mount);) {
        const char *below = cgroup_path_below(path, mount.root);
        if (!below || mount.is_v1 != cgroup->is_v1 ||
            (mount.is_v1 && !cgroup_list_holds(mount.options, "cpu")))
            continue;
        string_list folders = {0};
        list_levels(&folders, mount.point, below);
        if (folders.count > cgroup->folders.count && access(folders.items[0], F_OK) == 0) {
            string_list_free(&cgroup->folders);
            cgroup->folders = folders;
        } else {
            string_list_free(&folders);
        }
    }
    free(copy);
}

static struct measure read_throttled(const struct cgroup *cgroup, const char *path) {
    char *text = kernel_text_read("%s", path);
    struct measure seconds = cgroup->is_v1 ? kernel_text_number(text, "throttled_time ", 1e-9)
                                           : kernel_text_number(text, "throttled_usec ", 1e-6);
    free(text);
    return seconds;
}

static void add_counter(struct cgroup *cgroup, const char *folder, const char *name) {
    char *path = memory_format("%s/%s", folder, name);
    struct measure first = read_throttled(cgroup, path);
    if (first.is_known)
        VECTOR_PUSH(&cgroup->counters, {path, first.value});
    else
        free(path);
}

struct cgroup *cgroup_find(const char *membership, const char *mounts) {
    struct cgroup *cgroup = memory_zeroed(1, sizeof *cgroup);
    char *path = find_path(membership, &cgroup->is_v1);
    find_folders(cgroup, path, mounts);
    free(path);
    VECTOR_EACH (folder, &cgroup->folders) add_counter(cgroup, *folder, "cpu.stat");

    // cpu.stat has only what a level's own quota caused. Since Linux 6.6 this file has that of its ancestors
    // too, which a container cannot see.
    if (cgroup->folders.count) add_counter(cgroup, cgroup->folders.items[0], "cpu.stat.local");
    return cgroup;
}

void cgroup_free(struct cgroup *cgroup) {
    if (!cgroup) return;
    VECTOR_EACH (counter, &cgroup->counters) free(counter->path);
    VECTOR_FREE(&cgroup->counters);
    string_list_free(&cgroup->folders);
    free(cgroup);
}

// Zero for none, which v1 writes as -1 and v2 as "max".
static double read_quota(const struct cgroup *cgroup, const char *folder) {
    char *text = kernel_text_read("%s/%s", folder, cgroup->is_v1 ? "cpu.cfs_quota_us" : "cpu.max"), *rest;
    long long quota_us = strtoll(text, &rest, 10);
    if (quota_us > 0 && cgroup->is_v1) {
        free(text);
        rest = text = kernel_text_read("%s/cpu.cfs_period_us", folder);
    }
    long long period_us = strtoll(rest, NULL, 10);
    free(text);
    return quota_us > 0 && period_us > 0 ? (double)quota_us / (double)period_us : 0;
}

struct measure cgroup_quota(const struct cgroup *cgroup) {
    struct measure tightest = {0};
    VECTOR_EACH (folder, &cgroup->folders) {
        double cores = read_quota(cgroup, *folder);
        if (cores > 0 && (!tightest.is_known || cores < tightest.value)) tightest = MEASURE(cores);
    }
    return tightest;
}

struct measure cgroup_throttled(const struct cgroup *cgroup) {
    struct measure most = {0};
    VECTOR_EACH (counter, &cgroup->counters) {
        struct measure now = read_throttled(cgroup, counter->path);
        double seconds = now.value - counter->first_seconds;
        if (now.is_known && seconds >= most.value) most = MEASURE(seconds);
    }
    return most;
}
