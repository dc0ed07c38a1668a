// A preload under which each file in a folder called "mount" seems to lie on a file system of its own. If
// STALLS is set, reading such a file never ends.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_on_mount(int descriptor) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/mount/");
}

int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status) {
    int result = (int)syscall(SYS_statx, folder, path, flags, mask, status);
    if (result == 0 && is_on_mount(folder)) status->stx_mnt_id = status->stx_dev_minor = 1 << 19;
    return result;
}

ssize_t pread(int descriptor, void *bytes, size_t size, off_t offset) {
    while (getenv("STALLS") && is_on_mount(descriptor)) pause();
    return syscall(SYS_pread64, descriptor, bytes, size, offset);
}
