#include "os/files/file.h"

#include "base/memory.h"
#include "os/files/mounts.h"
#include "os/files/proxy.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FETCH_BYTES = 64 << 10 };

static struct proxy proxy;
static uint64_t last_serial;
static bool may_block, ends_at_exit;

// Where no process can be made, the runner takes the risk itself.
static bool has_proxy(void) {
    if (!ends_at_exit) ends_at_exit = atexit(files_end) == 0;
    return proxy_start(&proxy);
}

void files_begin_child(void) {
    proxy = (struct proxy){0};
    may_block = true;
}

void files_end(void) { proxy_stop(&proxy); }

int file_locate(const char *path, int flags) {
    int location = file_locate_cached(path, flags);
    if (location >= 0 || errno != EAGAIN) return location;
    return has_proxy() ? proxy_locate(&proxy, path, flags) : open(path, O_PATH | O_CLOEXEC | flags);
}

bool file_is_of_system(const char *path) {
    return strncmp(path, "/usr/", 5) == 0 || strncmp(path, "/lib", 4) == 0;
}

char *file_resolve(const char *path) {
    int location = file_locate(path, 0);
    if (location < 0) return NULL;
    char *real_path = file_real_path(location);
    close(location);
    return real_path;
}

static struct proxy_file as_proxy_file(const struct file *file) {
    return (struct proxy_file){file->descriptor, file->serial};
}

bool file_open_location(struct file *file, int location) {
    *file = (struct file){.copy = -1};
    if (!file_status_cached(location, &file->status)) return false;
    if (!S_ISREG(file->status.mode)) {
        errno = FILE_NOT_REGULAR;
        return false;
    }
    if (!mounts_is_local(&file->status) && has_proxy()) file->serial = ++last_serial;
    file->descriptor = file->serial ? fcntl(location, F_DUPFD_CLOEXEC, 0) : file_reopen(location);
    file->is_open = file->descriptor >= 0;
    if (file->is_open && file->serial && !file_read_status(file, &file->status)) file_close(file);
    return file->is_open;
}

bool file_open(struct file *file, const char *path) {
    *file = (struct file){0};
    int location = file_locate(path, 0);
    if (location < 0) return false;
    file_open_location(file, location);
    close(location);
    return file->is_open;
}

void file_close(struct file *file) {
    if (!file->is_open) return;
    int cause = errno;
    if (file->serial) proxy_close(&proxy, as_proxy_file(file));
    if (file->copy >= 0) close(file->copy);
    close(file->descriptor);
    file->is_open = false;
    errno = cause;
}

ssize_t file_read(struct file *file, void *bytes, size_t size, uint64_t offset) {
    size_t done = 0;
    for (ssize_t part = 1; part && done < size; done += (size_t)part) {
        char *to = (char *)bytes + done;
        part = file->serial ? proxy_read(&proxy, as_proxy_file(file), to, size - done, offset + done)
                            : pread(file->descriptor, to, size - done, (off_t)(offset + done));
        if (part < 0) return -1;
    }
    return (ssize_t)done;
}

bool file_read_status(struct file *file, struct file_status *status) {
    return file->serial ? proxy_read_status(&proxy, as_proxy_file(file), status)
                        : file_status_at(file->descriptor, "", AT_EMPTY_PATH, status);
}

bool file_has_identity(struct file *file, const struct file_identity *identity) {
    struct file_status status;
    if (!file_read_status(file, &status)) return false;
    errno = ESTALE;
    return file_identity_equals(&status.identity, identity);
}

// Its holes take no memory, but they count against `ulimit -f`.
static int create_copy(uint64_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur) return -1;
    int copy = memfd_create("file-copy", MFD_CLOEXEC);
    if (copy < 0 || ftruncate(copy, (off_t)size) == 0) return copy;
    close(copy);
    return -1;
}

static bool do_without_proxy(struct file *file) {
    int descriptor = file_reopen(file->descriptor);
    if (descriptor < 0) return false;
    file_close(file);
    *file = (struct file){.is_open = true, .status = file->status, .descriptor = descriptor, .copy = -1};
    return true;
}

int file_descriptor(struct file *file) {
    if (!file->serial) return file->descriptor;
    if (file->copy < 0 && !may_block) file->copy = create_copy(file->status.identity.size);
    if (file->copy >= 0) return file->copy;
    return do_without_proxy(file) ? file->descriptor : -1;
}

bool file_fetch(struct file *file, uint64_t offset, uint64_t size) {
    uint64_t file_size = file->status.identity.size;
    if (!file_needs_fetching(file) || offset >= file_size) return true;
    char bytes[FETCH_BYTES];
    for (uint64_t end = offset + MIN(size, file_size - offset); offset < end; offset += sizeof bytes) {
        ssize_t part = file_read(file, bytes, MIN(sizeof bytes, end - offset), offset);
        if (part < 0 || pwrite(file->copy, bytes, (size_t)part, (off_t)offset) != part) return false;
    }
    return true;
}
