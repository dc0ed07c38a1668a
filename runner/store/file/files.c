#include "store/file/files.h"

#include "base/memory.h"
#include "store/file/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 16 };

char *files_side_name(const char *name, enum side_file side) {
    static const char *const suffixes[] = {
        [SIDE_WAL] = "-wal", [SIDE_SHM] = "-shm", [SIDE_JOURNAL] = "-journal"};
    return memory_format("%s%s", name, suffixes[side]);
}

bool files_has_side(int folder, const char *name, enum side_file side) {
    char *side_name = files_side_name(name, side);
    struct stat status;
    bool exists = fstatat(folder, side_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
    free(side_name);
    return exists;
}

void files_remove_sides(int folder, const char *name) {
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++) {
        char *side_name = files_side_name(name, side);
        unlinkat(folder, side_name, 0);
        free(side_name);
    }
}

static bool has_status(int descriptor, const struct stat *status) {
    struct stat own;
    return fstat(descriptor, &own) == 0 && own.st_dev == status->st_dev && own.st_ino == status->st_ino;
}

bool files_is_named(int descriptor, int folder, const char *name) {
    struct stat status;
    return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && has_status(descriptor, &status);
}

bool files_are_same(int descriptor, int other) {
    struct stat status;
    return fstat(other, &status) == 0 && has_status(descriptor, &status);
}

// NFS and FUSE delete an open file by renaming it.
static bool is_silly_renamed(const char *name) {
    return strncmp(name, ".nfs", strlen(".nfs")) == 0 ||
           strncmp(name, ".fuse_hidden", strlen(".fuse_hidden")) == 0;
}

char *files_path_of(int descriptor) {
    char *link = memory_format("/proc/self/fd/%d", descriptor), *path = realpath(link, NULL);
    free(link);
    if (path && files_is_named(descriptor, AT_FDCWD, path) && !is_silly_renamed(basename(path))) return path;
    free(path);
    return NULL;
}

bool files_copy(int from, int to) {
    char bytes[COPY_BYTES];
    for (off_t offset = 0;;) {
        ssize_t size = pread(from, bytes, sizeof bytes, offset);
        if (size <= 0) return size == 0;
        if ((size = write(to, bytes, (size_t)size)) < 0) return false;
        offset += size;
    }
}

static bool is_unsupported(int cause) { return cause == EINVAL || cause == ENOSYS || cause == EOPNOTSUPP; }
static bool is_refusal(int cause) { return cause == EPERM || is_unsupported(cause); }

bool files_inherit_access(int descriptor, const struct stat *old) {
    return (fchown(descriptor, old->st_uid, old->st_gid) == 0 || is_refusal(errno)) &&
           (fchmod(descriptor, old->st_mode & ACCESSPERMS) == 0 || is_refusal(errno));
}

char *files_make_temporary_folder(const char *avoided) {
    const char *const parents[] = {getenv("TMPDIR"), "/var/tmp", "/tmp"};
    for (size_t index = 0; index < COUNT_OF(parents); index++) {
        char *parent = parents[index] ? realpath(parents[index], NULL) : NULL;
        if (!parent) continue;
        char *folder = memory_format("%s/tickprof-XXXXXX", parent);
        bool is_made = !(avoided && names_is_within(parent, avoided)) && mkdtemp(folder);
        free(parent);
        if (is_made) {
            chmod(folder, S_IRWXU); // Whatever the umask.
            return folder;
        }
        free(folder);
    }
    return avoided ? files_make_temporary_folder(NULL) : NULL;
}

bool files_sync(int folder, const char *name) {
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return true;
    bool synced = files_sync_descriptor(descriptor);
    files_close(&descriptor);
    return synced;
}

bool files_sync_descriptor(int descriptor) { return fsync(descriptor) == 0 || is_unsupported(errno); }

void files_close(int *descriptor) {
    int cause = errno;
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
    errno = cause;
}
