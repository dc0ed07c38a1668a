#include "os/files/status.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

// Some sandboxes refuse statx.
static bool read_with_stat(int folder, const char *path, int flags, struct file_status *status) {
    struct stat found;
    if (fstatat(folder, path, &found, flags & ~AT_STATX_DONT_SYNC) != 0) return false;
    *status = (struct file_status){
        .identity = {found.st_dev, found.st_ino, clock_ns_of(found.st_mtim), (uint64_t)found.st_size},
        .mode = found.st_mode,
        .owner = found.st_uid};
    return true;
}

bool file_status_at(int folder, const char *path, int flags, struct file_status *status) {
    struct statx found = {0};
    if (statx(folder, path, flags, STATX_BASIC_STATS | STATX_MNT_ID, &found) != 0)
        return (errno == ENOSYS || errno == EPERM || errno == EINVAL) &&
               read_with_stat(folder, path, flags, status);
    uint64_t modified_ns = clock_ns_of((struct timespec){found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec});
    *status = (struct file_status){.identity = {makedev(found.stx_dev_major, found.stx_dev_minor),
                                                found.stx_ino, modified_ns, found.stx_size},
                                   .mount_id = found.stx_mask & STATX_MNT_ID ? found.stx_mnt_id : 0,
                                   .mode = found.stx_mode,
                                   .owner = found.stx_uid};
    return true;
}

bool file_status_cached(int descriptor, struct file_status *status) {
    return file_status_at(descriptor, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, status);
}

bool file_identity_equals(const struct file_identity *left, const struct file_identity *right) {
    return memcmp(left, right, sizeof *left) == 0;
}
