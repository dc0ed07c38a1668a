// Preloaded into tickprof, this stands in for a file system. The environment says what it does:
//   FS_LOCK_ERRNO=N  locks fail with that errno
//   FS_NO_MAPS=1     shared maps of named files fail
//   FS_PLAIN=1       there are no hard links, no O_TMPFILE and no flags for rename
//   FS_KILL_AT=N     SIGKILL comes before the Nth rename, removal or sync
//   FS_LOG=FILE      syncs and renames are listed there
//   FS_DELAY_MS=N    the process takes that long to start
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// A definition under libc's name, whatever the headers make of that name.
#define AS(name) __asm__(#name)

static long setting(const char *name) {
    const char *value = getenv(name);
    return value && strcmp(program_invocation_short_name, "tickprof") == 0 ? strtol(value, NULL, 10) : 0;
}

static int fail(int cause) {
    errno = cause;
    return -1;
}

__attribute__((constructor)) static void start(void) {
    if (setting("FS_DELAY_MS")) usleep((useconds_t)setting("FS_DELAY_MS") * 1000);
}

static void step(const char *call, const char *path) {
    static atomic_long count;
    if (++count == setting("FS_KILL_AT")) kill(getpid(), SIGKILL);
    FILE *log = call && getenv("FS_LOG") ? fopen(getenv("FS_LOG"), "ae") : NULL;
    if (!log) return;
    fprintf(log, "%s %s\n", call, path);
    fclose(log);
}

int on_fcntl(int file, int command, long argument) AS(fcntl);
int on_fcntl(int file, int command, long argument) {
    int is_lock =
        (command >= F_GETLK && command <= F_SETLKW) || (command >= F_OFD_GETLK && command <= F_OFD_SETLKW);
    if (is_lock && setting("FS_LOCK_ERRNO")) return fail((int)setting("FS_LOCK_ERRNO"));
    return (int)syscall(SYS_fcntl, file, command, argument);
}

int on_fcntl64(int file, int command, long argument) AS(fcntl64);
int on_fcntl64(int file, int command, long argument) { return on_fcntl(file, command, argument); }

void *on_mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset) AS(mmap64);
void *on_mmap64(void *address, size_t size, int protection, int flags, int file, off_t offset) {
    struct stat status;
    if (flags & MAP_SHARED && setting("FS_NO_MAPS") && fstat(file, &status) == 0 && status.st_nlink) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    return mmap(address, size, protection, flags, file, offset);
}

int on_open(const char *path, int flags, mode_t mode) AS(open);
int on_open(const char *path, int flags, mode_t mode) {
    if ((flags & O_TMPFILE) == O_TMPFILE && setting("FS_PLAIN")) return fail(EOPNOTSUPP);
    return openat(AT_FDCWD, path, flags, mode);
}

int on_link(const char *from, const char *to) AS(link);
int on_link(const char *from, const char *to) {
    return setting("FS_PLAIN") ? fail(EPERM) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int on_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
    AS(renameat2);
int on_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (flags && setting("FS_PLAIN")) return fail(EINVAL);
    step("rename", to);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int on_rename(const char *from, const char *to) AS(rename);
int on_rename(const char *from, const char *to) { return on_renameat2(AT_FDCWD, from, AT_FDCWD, to, 0); }

int on_unlinkat(int folder, const char *path, int flags) AS(unlinkat);
int on_unlinkat(int folder, const char *path, int flags) {
    if (faccessat(folder, path, F_OK, 0) == 0) step(NULL, path);
    return (int)syscall(SYS_unlinkat, folder, path, flags);
}

int on_unlink(const char *path) AS(unlink);
int on_unlink(const char *path) { return on_unlinkat(AT_FDCWD, path, 0); }

int on_fsync(int file) AS(fsync);
int on_fsync(int file) {
    char link[32], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0) step("sync", path);
    return (int)syscall(SYS_fsync, file);
}
