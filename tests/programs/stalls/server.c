// server FOLDER MOUNT_POINT REQUEST GLOB MS: a read-only FUSE server for the files in FOLDER. It mounts in a
// namespace of its own, so the mount ends with it. Where tickprof makes that REQUEST for a name that matches
// GLOB, the answer comes after MS milliseconds, or for a negative number never. Others are served at once.
#include "burn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/fuse.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { FIRST_NODE = FUSE_ROOT_ID + 1, MAX_READ = 128 << 10 };

static int device, folder, entry_count;
static struct dirent **entries;

static void reply(const struct fuse_in_header *request, int error, const void *bytes, size_t size) {
    struct fuse_out_header header = {(uint32_t)(sizeof header + size), -error, request->unique};
    CHECK(writev(device, (struct iovec[]){{&header, sizeof header}, {(void *)bytes, size}}, 2) > 0);
}

static const char *name_of(uint64_t node) {
    return node < FIRST_NODE ? "." : entries[node - FIRST_NODE]->d_name;
}

static struct fuse_attr attributes_of(uint64_t node) {
    struct stat status;
    CHECK(fstatat(folder, name_of(node), &status, 0) == 0);
    return (struct fuse_attr){.ino = node,
                              .size = (uint64_t)status.st_size,
                              .mtime = (uint64_t)status.st_mtime,
                              .mode = status.st_mode,
                              .nlink = 1,
                              .uid = status.st_uid};
}

static void look_up(const struct fuse_in_header *request, const char *name) {
    for (uint64_t node = FIRST_NODE; node < FIRST_NODE + (uint64_t)entry_count; node++) {
        if (strcmp(name_of(node), name) != 0) continue;
        struct fuse_entry_out entry = {.nodeid = node, .attr = attributes_of(node)};
        reply(request, 0, &entry, sizeof entry);
        return;
    }
    reply(request, ENOENT, NULL, 0);
}

static void read_file(const struct fuse_in_header *request, const struct fuse_read_in *range) {
    static char bytes[MAX_READ];
    int file = openat(folder, name_of(request->nodeid), O_RDONLY);
    ssize_t size = pread(file, bytes, range->size, (off_t)range->offset);
    CHECK(size >= 0 && close(file) == 0);
    reply(request, 0, bytes, (size_t)size);
}

static void serve(const struct fuse_in_header *request, int is_from_tickprof) {
    struct fuse_init_out init = {.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION};
    // tickprof's reads must reach the server, and leave the program's pages alone.
    struct fuse_open_out opened = {.open_flags = FOPEN_KEEP_CACHE | (is_from_tickprof ? FOPEN_DIRECT_IO : 0)};
    struct fuse_attr_out status = {.attr = attributes_of(request->nodeid)};
    switch (request->opcode) {
    case FUSE_INIT: reply(request, 0, &init, sizeof init); break;
    case FUSE_LOOKUP: look_up(request, (const char *)(request + 1)); break;
    case FUSE_GETATTR: reply(request, 0, &status, sizeof status); break;
    case FUSE_OPEN: reply(request, 0, &opened, sizeof opened); break;
    case FUSE_READ: read_file(request, (const struct fuse_read_in *)(request + 1)); break;
    case FUSE_FLUSH: reply(request, 0, NULL, 0); break;
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT: break;
    default: reply(request, ENOSYS, NULL, 0);
    }
}

static int is_tickprof(unsigned tid) {
    char link[32], path[4096] = "";
    snprintf(link, sizeof link, "/proc/%u/exe", tid);
    return readlink(link, path, sizeof path - 1) > 0 && strcmp(basename(path), "tickprof") == 0;
}

static int matches(const struct fuse_in_header *request, const char *kind, const char *glob) {
    static const char *const kinds[] = {[FUSE_LOOKUP] = "lookup",
                                        [FUSE_GETATTR] = "stat",
                                        [FUSE_OPEN] = "open",
                                        [FUSE_READ] = "read",
                                        [FUSE_FLUSH] = "close"};
    const char *own = request->opcode <= FUSE_FLUSH ? kinds[request->opcode] : NULL;
    const char *name =
        request->opcode == FUSE_LOOKUP ? (const char *)(request + 1) : name_of(request->nodeid);
    return own && fnmatch(kind, own, 0) == 0 && fnmatch(glob, name, 0) == 0;
}

static int mount_privately(const char *mount_point) {
    char options[128];
    device = open("/dev/fuse", O_RDWR);
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other,max_read=%d",
             device, MAX_READ);
    return device >= 0 && unshare(CLONE_NEWNS) == 0 && mount("", "/", "", MS_REC | MS_PRIVATE, NULL) == 0 &&
           mount("stalls", mount_point, "fuse", 0, options) == 0;
}

int main(int argc, char **argv) {
    CHECK(argc == 6);
    folder = open(argv[1], O_PATH);
    entry_count = scandir(argv[1], &entries, NULL, NULL);
    CHECK(folder >= 0 && entry_count >= 0);
    if (!mount_privately(argv[2])) return 1;
    CHECK(puts("mounted") >= 0 && fflush(stdout) == 0);

    long delay_ms = strtol(argv[5], NULL, 10);
    static uint64_t buffer[FUSE_MIN_READ_BUFFER];
    while (read(device, buffer, sizeof buffer) > 0) {
        const struct fuse_in_header *request = (const struct fuse_in_header *)buffer;
        int is_from_tickprof = is_tickprof(request->pid);
        int is_held = is_from_tickprof && matches(request, argv[3], argv[4]);
        if (is_held && delay_ms < 0) continue;
        if (is_held) usleep((useconds_t)delay_ms * 1000);
        serve(request, is_from_tickprof);
    }
}
