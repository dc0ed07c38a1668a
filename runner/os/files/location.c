#include "os/files/location.h"

#include "base/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LINK_BYTES = sizeof "/proc/self/fd/" + 10 };

int file_locate_cached(const char *path, int flags) {
    struct open_how how = {.flags = (uint64_t)(O_PATH | O_CLOEXEC | flags), .resolve = RESOLVE_CACHED};
    int location = (int)syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof how);

    // RESOLVE_CACHED came with Linux 5.12, and some sandboxes refuse openat2.
    if (location < 0 && (errno == ENOSYS || errno == EINVAL || errno == EPERM)) errno = EAGAIN;
    return location;
}

char *file_real_path(int descriptor) {
    char link[LINK_BYTES], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 ? memory_copy_string(path) : NULL;
}

int file_reopen(int location) {
    char link[LINK_BYTES];
    snprintf(link, sizeof link, "/proc/self/fd/%d", location);
    return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}
