#include "store/file/destination.h"

#include "base/memory.h"
#include "store/file/connection.h"
#include "store/file/files.h"
#include "store/file/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define OWNER_ONLY 0600
#define RESERVE_BYTES (UINT64_C(1) << 20)

// If a standard descriptor is closed, messages could land in the profile, and SQLite would fill the gap with
// a /dev/null that the program inherits. These stand-ins refuse reads and writes, and vanish on exec.
static void occupy_standard_descriptors(void) {
    int descriptor;
    do descriptor = open("/", O_PATH | O_CLOEXEC);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0) close(descriptor);
}

// A hidden name beside the profile that its claim covers.
static char *scratch_path(const struct destination *destination, const char *suffix) {
    const char *path = destination->path;
    return memory_format("%.*s%s%s", (int)(basename(path) - path), path, destination->claim.name, suffix);
}

static int create_scratch(const char *path) {
    unlink(path);
    int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (descriptor >= 0) fchmod(descriptor, OWNER_ONLY); // Whatever the umask.
    return descriptor;
}

// Returns zero if the name may be used, or else the cause for errno.
static int check_name(const char *name, bool replace, struct error *error) {
    struct stat status;
    if (lstat(name, &status) != 0) {
        int cause = errno == ENOENT && *name && *basename(name) ? 0 : errno;
        if (cause) error_set(error, "cannot create %s: %m", name);
        return cause;
    }
    if (stat(name, &status) != 0)
        error_set(error, "cannot follow the symbolic link %s: %m", name);
    else if (!S_ISREG(status.st_mode))
        error_set(error, "cannot write a profile to %s: it is %s", name,
                  S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    else if (!replace)
        error_set(error, "%s already exists: use --force to replace it", name);
    else
        return 0;
    return EEXIST;
}

static int refuse(const char *verb, const char *name, int cause, struct error *error) {
    error_set(error, "cannot %s %s: %s", verb, name,
              cause == EBUSY ? "another tickprof is recording to it" : strerror(cause));
    return cause;
}

// The name is checked before the claim, to leave the folder alone where it is of no use, and again after it.
static int stage(struct destination *destination, const char *name, bool replace, struct error *error) {
    int cause = check_name(name, replace, error);
    if (cause) return cause;
    const char *path = destination->path;
    char *folder = names_folder(path);
    destination->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (destination->folder < 0 || !claim_take(&destination->claim, destination->folder, basename(path)))
        return refuse(errno == EBUSY && replace ? "replace" : "create", name, errno, error);
    if ((cause = check_name(name, replace, error))) return cause;
    if (replace && (destination->replaced = open(path, O_RDWR | O_CLOEXEC)) < 0 && errno != ENOENT)
        return refuse("replace", name, errno, error);
    if (destination->replaced >= 0 && claim_is_locked(destination->replaced))
        return refuse("replace", name, EBUSY, error);

    const struct claim *claim = &destination->claim;
    destination->staged_path = scratch_path(destination, claim->has_locks ? "" : ".new");
    destination->descriptor = claim->has_locks ? fcntl(claim->descriptor, F_DUPFD_CLOEXEC, 0)
                                               : create_scratch(destination->staged_path);
    if (destination->descriptor < 0) return refuse("create", name, errno, error);
    files_remove_sides(AT_FDCWD, destination->staged_path);
    return 0;
}

bool destination_claim(struct destination *destination, const char *name, bool replace, struct error *error) {
    occupy_standard_descriptors();
    *destination = (struct destination){
        .path = names_resolve(name), .folder = -1, .descriptor = -1, .replaced = -1, .reserve = -1};
    int cause = stage(destination, name, replace, error);
    if (cause) destination_close(destination);
    errno = cause;
    return !cause;
}

// Where the file system lacks the flag, the claim still keeps other tickprofs out of the gap.
static bool rename_to_free_name(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return true;
    struct stat status;
    if (errno != EEXIST && lstat(to, &status) != 0) return rename(from, to) == 0;
    errno = EEXIST;
    return false;
}

bool destination_publish(struct destination *destination) {
    const char *from = destination->staged_path, *to = destination->path;
    if (!files_is_named(destination->descriptor, AT_FDCWD, from) || !claim_is_intact(&destination->claim)) {
        errno = ENOENT;
        return false;
    }
    bool replaces = files_is_named(destination->replaced, AT_FDCWD, to);
    if (!replaces && access(to, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    // Neither a kill nor a power cut may leave the older profile without its log, or nothing in its place.
    if (replaces && !files_sync_descriptor(destination->descriptor)) return false;
    if (replaces && files_has_side(AT_FDCWD, to, SIDE_WAL)) connection_absorb_log(to);
    files_remove_sides(AT_FDCWD, to);
    files_remove_sides(AT_FDCWD, from);
    if (!(replaces ? rename(from, to) == 0 : rename_to_free_name(from, to))) return false;
    free(destination->staged_path);
    destination->staged_path = NULL;
    return true;
}

// The old file has no name any more, and the kernel gives none back, so this is a copy.
static bool put_back_replaced(const struct destination *destination) {
    char *path = scratch_path(destination, ".old");
    int copy = create_scratch(path);
    struct stat old;
    bool is_back = copy >= 0 && fstat(destination->replaced, &old) == 0 &&
                   files_copy(destination->replaced, copy) && files_inherit_access(copy, &old) &&
                   futimens(copy, (struct timespec[]){old.st_atim, old.st_mtim}) == 0 &&
                   files_sync_descriptor(copy) && rename(path, destination->path) == 0;
    if (!is_back) unlink(path);
    files_close(&copy);
    free(path);
    return is_back;
}

void destination_withdraw(struct destination *destination) {
    if (!destination->path || destination->staged_path) return;
    destination_release_reserve(destination);
    const char *name = basename(destination->path);
    footprint_remove_sides(&destination->footprint, destination->folder, name);
    if (files_is_named(destination->descriptor, destination->folder, name) &&
        (destination->replaced < 0 || !put_back_replaced(destination)))
        unlinkat(destination->folder, name, 0);
}

void destination_let_go_of_replaced(struct destination *destination) {
    if (destination->path) files_close(&destination->replaced);
}

void destination_hold_reserve(struct destination *destination) {
    struct statvfs disk;
    struct rlimit file_size;
    if (fstatvfs(destination->descriptor, &disk) != 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0) return;
    uint64_t size = MIN(MIN(RESERVE_BYTES, file_size.rlim_cur), disk.f_bavail * disk.f_frsize / 4);
    char *path = scratch_path(destination, ".reserve");
    destination->reserve = create_scratch(path);
    unlink(path);
    free(path);
    if (destination->reserve >= 0) posix_fallocate(destination->reserve, 0, (off_t)size);
}

void destination_release_reserve(struct destination *destination) {
    if (destination->path) files_close(&destination->reserve);
}

void destination_note_files(struct destination *destination) {
    footprint_note_sides(&destination->footprint, destination->path);
    footprint_note_bytes(&destination->footprint, destination->descriptor);
}

bool destination_is_intact(const struct destination *destination) {
    return files_is_named(destination->descriptor, AT_FDCWD, destination->path) &&
           footprint_has_bytes(&destination->footprint, destination->descriptor) &&
           footprint_has_sides(&destination->footprint, destination->path) &&
           claim_is_intact(&destination->claim);
}

bool destination_sync(const struct destination *destination) {
    char *log = files_side_name(destination->path, SIDE_WAL); // It stays only after a failure.
    bool synced = files_sync(AT_FDCWD, log) && files_sync_descriptor(destination->descriptor) &&
                  files_sync(destination->folder, ".");
    free(log);
    return synced;
}

void destination_close(struct destination *destination) {
    if (!destination->path) return;
    const char *staged_name = destination->staged_path ? basename(destination->staged_path) : NULL;
    if (staged_name && files_is_named(destination->descriptor, destination->folder, staged_name)) {
        files_remove_sides(destination->folder, staged_name);
        unlinkat(destination->folder, staged_name, 0);
    }
    claim_release(&destination->claim);
    footprint_free(&destination->footprint);
    files_close(&destination->reserve);
    files_close(&destination->replaced);
    files_close(&destination->descriptor);
    files_close(&destination->folder);
    free(destination->path);
    free(destination->staged_path);
    *destination = (struct destination){0};
}
