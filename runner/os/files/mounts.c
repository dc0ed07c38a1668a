// Goes by /proc/self/mountinfo, since statfs itself asks the server.
#include "os/files/mounts.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#define REREAD_AFTER_NS NS_PER_SECOND // A later mount gets the numbers of one that is gone.

enum { BY_DEVICE, BY_MOUNT_ID }; // A Btrfs subvolume has a device that is not listed.
enum { LOOP_MAJOR = 7, NBD_MAJOR = 43 };

static struct map local_mounts;
static uint64_t read_ns;

static bool is_local_type(const char *type) {
    static const char *const types[] = {"ext2 ", "ext3 ", "ext4 ",     "xfs ",   "btrfs ",
                                        "f2fs ", "zfs ",  "bcachefs ", "tmpfs ", "ramfs "};
    for (size_t index = 0; index < COUNT_OF(types); index++)
        if (strncmp(type, types[index], strlen(types[index])) == 0) return true;
    return false;
}

// The line is "ID PARENT MAJOR:MINOR ... - TYPE ...".
static void add_if_local(char *line) {
    const char *type = strstr(line, " - ");
    if (!type || !is_local_type(type + strlen(" - "))) return;
    uint64_t id = strtoull(line, &line, 10);
    line += 1 + strcspn(line + 1, " ");
    unsigned major = (unsigned)strtoul(line, &line, 10), minor = (unsigned)strtoul(line + 1, NULL, 10);
    if (major == LOOP_MAJOR || major == NBD_MAJOR) return;
    map_put(&local_mounts, MAP_KEY(BY_DEVICE, makedev(major, minor)), true);
    if (id) map_put(&local_mounts, MAP_KEY(BY_MOUNT_ID, id), true);
}

static void read_mounts(void) {
    map_free(&local_mounts);
    read_ns = clock_now_ns();
    FILE *list = fopen("/proc/self/mountinfo", "re");
    if (!list) return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, list) > 0;) add_if_local(line);
    free(line);
    fclose(list);
}

bool mounts_is_local(const struct file_status *status) {
    if (!read_ns || clock_now_ns() - read_ns > REREAD_AFTER_NS) read_mounts();
    return map_get(&local_mounts, MAP_KEY(BY_DEVICE, status->identity.device)) ||
           map_get(&local_mounts, MAP_KEY(BY_MOUNT_ID, status->mount_id));
}
