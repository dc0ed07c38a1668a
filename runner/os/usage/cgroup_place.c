#include "os/usage/cgroup_place.h"

#include "base/memory.h"
#include "os/usage/cgroup_mounts.h"
#include "os/usage/kernel_text.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct mounts {
    char *text;
    VECTOR(struct cgroup_mount) all;
    bool is_perf_in_v1;
};

static bool is_followed_by_perf(const struct mounts *mounts, const struct cgroup_mount *mount) {
    return mount->is_v1 ? cgroup_list_holds(mount->options, "perf_event") : !mounts->is_perf_in_v1;
}

static struct mounts read_mounts(void) {
    struct mounts mounts = {.text = kernel_text_read("/proc/self/mountinfo")};
    char *rest = mounts.text;
    for (struct cgroup_mount mount; cgroup_mounts_next(&rest, &mount);) {
        VECTOR_PUSH(&mounts.all, mount);
        mounts.is_perf_in_v1 |= mount.is_v1 && is_followed_by_perf(&mounts, &mount);
    }
    return mounts;
}

void cgroup_place_free(struct cgroup_place *place) {
    free(place->folder);
    free(place->path);
    memset(place, 0, sizeof *place);
}

static ino_t inode_of(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 ? status.st_ino : 0;
}

bool cgroup_place_exists(const struct cgroup_place *place) { return inode_of(place->folder) == place->inode; }

static void add_processes(const char *folder, pid_list *list) {
    char *text = kernel_text_read("%s/cgroup.procs", folder);
    for (char *next = text; isdigit((unsigned char)*next); next += strspn(next, "\n")) {
        pid_t pid = (pid_t)strtol(next, &next, 10);
        if (pid > 0) VECTOR_PUSH(list, pid);
    }
    free(text);
}

static void add_children(const char *folder, string_list *folders) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            VECTOR_PUSH(folders, memory_format("%s/%s", folder, entry->d_name));
    if (entries) closedir(entries);
}

static int by_pid(const void *one, const void *other) {
    return COMPARE(*(const pid_t *)one, *(const pid_t *)other);
}

pid_list cgroup_place_processes(const struct cgroup_place *place) {
    pid_list list = {0};
    string_list folders = {0};
    VECTOR_PUSH(&folders, memory_copy_string(place->folder));
    for (size_t index = 0; index < folders.count; index++) {
        add_processes(folders.items[index], &list);
        add_children(folders.items[index], &folders);
    }
    string_list_free(&folders);
    VECTOR_SORT(&list, by_pid);
    return list;
}

// Returns the mount that holds the folder, or NULL where that is no cgroup.
static const struct cgroup_mount *take_folder(const struct mounts *mounts, const char *name,
                                              struct cgroup_place *place) {
    char *folder = realpath(name, NULL), *list = memory_format("%s/cgroup.procs", name);
    const struct cgroup_mount *holder = NULL;
    VECTOR_EACH (mount, &mounts->all)
        if (folder && cgroup_path_below(folder, mount->point) && access(list, F_OK) == 0 &&
            (!holder || strlen(mount->point) >= strlen(holder->point)))
            holder = mount;
    free(list);
    if (!holder) {
        free(folder);
        return NULL;
    }
    const char *below = cgroup_path_below(folder, holder->point);
    bool is_top = *below && strcmp(holder->root, "/") == 0;
    *place = (struct cgroup_place){folder, memory_format("%s%s", is_top ? "" : holder->root, below),
                                   inode_of(folder)};
    return holder;
}

// Among the mounts that perf follows, or else among the others.
static bool take_path(const struct mounts *mounts, const char *path, bool of_perf,
                      struct cgroup_place *place) {
    VECTOR_EACH (mount, &mounts->all) {
        const char *below = cgroup_path_below(path, mount->root);
        if (!below || is_followed_by_perf(mounts, mount) != of_perf) continue;
        char *folder = memory_format("%s%s", mount->point, below);
        const struct cgroup_mount *holder = take_folder(mounts, folder, place);
        free(folder);
        if (holder == mount) return true;
        cgroup_place_free(place);
    }
    return false;
}

static bool hold_the_same(const struct cgroup_place *one, const struct cgroup_place *other) {
    pid_list first = cgroup_place_processes(one), second = cgroup_place_processes(other);
    bool is_same = first.count == second.count &&
                   (!first.count || memcmp(first.items, second.items, first.count * sizeof(pid_t)) == 0);
    VECTOR_FREE(&first);
    VECTOR_FREE(&second);
    return is_same;
}

// Replaces a place in another hierarchy.
static bool take_namesake(const struct mounts *mounts, const char *perf_mount, struct cgroup_place *place,
                          struct error *cause) {
    struct cgroup_place given = *place;
    *place = (struct cgroup_place){0};
    bool exists = take_path(mounts, given.path, true, place),
         is_same = exists && hold_the_same(&given, place);
    if (!is_same) {
        error_set(cause, "%s is not in the hierarchy that perf follows, which is at %s and has %s",
                  given.folder, perf_mount,
                  exists ? "other processes under that name" : "no cgroup of that name");
        cgroup_place_free(place);
    }
    cgroup_place_free(&given);
    return is_same;
}

// Without the spaces around it, or the start of a line such as "0::/user.slice".
static char *bare_name(const char *name) {
    name += strspn(name, " \t\n");
    const char *colon = name + strspn(name, "0123456789");
    if (colon > name && *colon == ':' && (colon = strchr(colon + 1, ':')) && colon[1] == '/')
        name = colon + 1;
    int length = (int)strlen(name);
    while (length && isspace((unsigned char)name[length - 1])) length--;
    return memory_format("%.*s", length, name);
}

static bool find(const struct mounts *mounts, const char *name, struct cgroup_place *place,
                 struct error *cause) {
    const char *perf_mount = NULL;
    VECTOR_EACH (mount, &mounts->all)
        if (!perf_mount && is_followed_by_perf(mounts, mount)) perf_mount = mount->point;
    if (!perf_mount) return error_set(cause, "neither cgroup v2 nor v1's controller perf_event is mounted");
    if (!*name) return error_set(cause, "its name is empty");

    const struct cgroup_mount *holder = take_folder(mounts, name, place);
    if (holder) return is_followed_by_perf(mounts, holder) || take_namesake(mounts, perf_mount, place, cause);
    char *path = memory_format("/%s", name + strspn(name, "/"));
    bool is_found = take_path(mounts, path, true, place);
    bool is_elsewhere = !is_found && take_path(mounts, path, false, place);
    free(path);
    if (is_elsewhere) return take_namesake(mounts, perf_mount, place, cause);
    return is_found || error_set(cause, "%s. Give a folder in %s, or a path from /proc/PID/cgroup",
                                 access(name, F_OK) == 0 ? "it is not a cgroup's folder"
                                 : errno == EACCES       ? "it is closed to this user"
                                                         : "there is no such cgroup",
                                 perf_mount);
}

bool cgroup_place_find(const char *name, struct cgroup_place *place, struct error *cause) {
    struct mounts mounts = read_mounts();
    char *bare = bare_name(name);
    *place = (struct cgroup_place){0};
    bool is_found = find(&mounts, bare, place, cause);
    free(bare);
    free(mounts.text);
    VECTOR_FREE(&mounts.all);
    return is_found;
}
