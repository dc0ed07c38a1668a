#include "sources/pool/library.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static char *installed_path(const char *name, struct error *error) {
    char *runner = realpath("/proc/self/exe", NULL);
    if (!runner) {
        error_set(error, "cannot find tickprof's own folder through /proc/self/exe: %m");
        return NULL;
    }
    char *path = memory_format("%s/lib/tickprof/%s", dirname(dirname(runner)), name);
    free(runner);
    if (access(path, R_OK) == 0) return path;
    error_set(error, "cannot read %s: %m. Is tickprof installed whole?", path);
    free(path);
    return NULL;
}

static bool everyone_can_read(const char *path) {
    char *part = memory_copy_string(path);
    struct stat status;
    bool readable = stat(part, &status) == 0 && (status.st_mode & S_IROTH);
    for (char *slash; readable && (slash = strrchr(part, '/')) && slash != part;) {
        *slash = '\0';
        readable = stat(part, &status) == 0 && (status.st_mode & S_IXOTH);
    }
    free(part);
    return readable;
}

// Nobody else may be able to change what gets loaded from it.
static bool make_folder(const char *folder, struct error *error) {
    mkdir(folder, 0755);
    struct stat status;
    struct statvfs mount;
    if (lstat(folder, &status) != 0 || statvfs(folder, &mount) != 0)
        return error_set(error, "%s: %m", folder);
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
        return error_set(error, "%s is not this user's own folder", folder);
    if ((status.st_mode & ACCESSPERMS) != 0755) chmod(folder, 0755);
    return !(mount.f_flag & ST_NOEXEC) || error_set(error, "%s is mounted noexec", folder);
}

// The loader maps a library without checking it, so one that is cut short kills the program with SIGBUS.
static bool is_intact(const char *path, const void *contents, size_t size) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0) return false;
    struct stat status;
    char *found = memory_resize(NULL, size + 1, 1);
    bool is_same = fstat(descriptor, &status) == 0 && status.st_mode == (S_IFREG | 0755) &&
                   read(descriptor, found, size + 1) == (ssize_t)size && memcmp(found, contents, size) == 0;
    free(found);
    close(descriptor);
    return is_same;
}

// A new file takes the name, so a process that has the old one mapped is not disturbed.
static bool write_copy(const char *path, const void *contents, size_t size, struct error *error) {
    char *partial = memory_format("%s.XXXXXX", path);
    int descriptor = mkostemp(partial, O_CLOEXEC);
    bool written = descriptor >= 0 && write(descriptor, contents, size) == (ssize_t)size &&
                   fchmod(descriptor, 0755) == 0 && rename(partial, path) == 0;
    if (!written) error_set(error, "%s: %m", path);
    if (descriptor >= 0) close(descriptor);
    if (descriptor >= 0 && !written) unlink(partial);
    free(partial);
    return written;
}

struct library {
    const char *name;
    void *contents;
    size_t size;
};

static bool read_library(const char *folder, struct library *library, struct error *error) {
    char *path = memory_format("%s/%s", folder, library->name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    library->size = descriptor >= 0 ? (size_t)lseek(descriptor, 0, SEEK_END) : 0;
    library->contents = mmap(NULL, library->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (library->contents == MAP_FAILED) error_set(error, "%s: %m", path);
    if (descriptor >= 0) close(descriptor);
    free(path);
    return library->contents != MAP_FAILED;
}

// Named after the contents, so that runs of different versions do not disturb each other.
static char *public_folder(const struct library *libraries, size_t count, struct error *error) {
    uint64_t hash = 0;
    for (const struct library *library = libraries; library < libraries + count; library++)
        hash =
            map_key_of_bytes(map_key_of_string(hash, library->name).first, library->contents, library->size)
                .first;
    char *parent = memory_format("/tmp/tickprof-%u", (unsigned)geteuid());
    char *folder = memory_format("%s/%016" PRIx64, parent, hash);
    bool ready = make_folder(parent, error) && make_folder(folder, error);
    for (const struct library *library = libraries; ready && library < libraries + count; library++) {
        char *path = memory_format("%s/%s", folder, library->name);
        ready = is_intact(path, library->contents, library->size) ||
                write_copy(path, library->contents, library->size, error);
        free(path);
    }
    free(parent);
    if (!ready) free(folder);
    return ready ? folder : NULL;
}

static int is_library(const struct dirent *entry) { return fnmatch("*.so", entry->d_name, FNM_PERIOD) == 0; }

// Only `name` is indispensable: whoever needs another library reports its absence.
static char *public_copy(const char *source, const char *name, struct error *error) {
    char *installed = memory_format("%.*s", (int)(strlen(source) - strlen(name) - 1), source);
    struct dirent **entries = NULL;
    int entry_count = scandir(installed, &entries, is_library, alphasort);
    VECTOR(struct library) libraries = {0};
    struct library library = {.name = name};
    if (read_library(installed, &library, error)) VECTOR_PUSH(&libraries, library);
    for (int index = 0; libraries.count && index < entry_count; index++) {
        library.name = entries[index]->d_name;
        if (strcmp(library.name, name) != 0 && read_library(installed, &library, error))
            VECTOR_PUSH(&libraries, library);
    }
    char *folder = libraries.count ? public_folder(libraries.items, libraries.count, error) : NULL;
    char *path = folder ? memory_format("%s/%s", folder, name) : NULL;

    VECTOR_EACH (each, &libraries) munmap(each->contents, each->size);
    VECTOR_FREE(&libraries);
    for (int index = 0; index < entry_count; index++) free(entries[index]);
    free((void *)entries);
    free(folder);
    free(installed);
    return path;
}

bool library_find(const char *name, char *path, size_t size, struct error *error) {
    char *installed = installed_path(name, error);
    if (!installed) return false;
    bool nameable = strlen(installed) < size && !strpbrk(installed, " :$");
    struct error cause;
    char *copy = !nameable || (geteuid() == 0 && !everyone_can_read(installed))
                     ? public_copy(installed, name, &cause)
                     : NULL;
    bool found = copy || nameable;
    if (found)
        snprintf(path, size, "%s", copy ? copy : installed);
    else
        error_set(error, "LD_PRELOAD cannot name %s, and it cannot be copied: %s", installed, cause.text);
    free(copy);
    free(installed);
    return found;
}
