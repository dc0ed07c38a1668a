// The proxy's side: the system calls that may never return.
#include "base/map.h"
#include "os/files/location.h"
#include "os/files/proxy_protocol.h"
#include "os/files/stalls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct server {
    struct proxy_exchange *exchange;
    int descriptor; // The open file, or -1.
    struct file_status opened;
};

static const struct file_status unknown_file;

static void announce_step(struct server *server, const struct file_status *file, uint64_t path_hash) {
    server->exchange->step_file = *file;
    server->exchange->step_path_hash = path_hash;
    server->exchange->step++;
}

// False, with errno set, where the step is known to block.
static bool begin_step(struct server *server, const struct file_status *file, uint64_t path_hash) {
    announce_step(server, file, path_hash);
    errno = FILE_STALLED;
    return !stalls_include((struct stall_cause){file->identity.device, path_hash});
}

// Moves `file` from a folder to its entry at `path`. A link may lead anywhere, so the folder gets no blame
// for it.
static bool look_up(struct server *server, const char *path, bool follows_link, struct file_status *file) {
    uint64_t hash = map_key_of_string(0, path).first;
    if (!begin_step(server, file, hash) ||
        !file_status_at(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_SYMLINK_NOFOLLOW, file))
        return false;
    return !S_ISLNK(file->mode) || !follows_link ||
           (begin_step(server, &unknown_file, hash) &&
            file_status_at(AT_FDCWD, path, AT_STATX_DONT_SYNC, file));
}

// Goes name by name, to know which file system is to blame, and to keep out of those that are stalled.
static int locate(struct server *server, char *path, int flags) {
    struct file_status file = unknown_file;
    if (*path != '/') file_status_cached(AT_FDCWD, &file);
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        bool found = look_up(server, path, true, &file);
        *slash = '/';
        if (!found) return -1;
    }
    if (!look_up(server, path, !(flags & O_NOFOLLOW), &file) ||
        !begin_step(server, &file, server->exchange->step_path_hash))
        return -1;
    return open(path, O_PATH | flags);
}

static int close_file(struct server *server) {
    if (server->descriptor < 0) return 0;
    announce_step(server, &server->opened, 0);
    close(server->descriptor);
    server->descriptor = -1;
    return 0;
}

static bool open_file(struct server *server, int location) {
    close_file(server);
    if (file_status_cached(location, &server->opened) && begin_step(server, &server->opened, 0))
        server->descriptor = file_reopen(location);
    return server->descriptor >= 0;
}

static bool begin_step_in_file(struct server *server, int location) {
    return (location < 0 || open_file(server, location)) && begin_step(server, &server->opened, 0);
}

static ssize_t read_file(struct server *server, int location) {
    struct proxy_exchange *exchange = server->exchange;
    if (!begin_step_in_file(server, location)) return -1;
    return pread(server->descriptor, exchange->bytes, exchange->request.size,
                 (off_t)exchange->request.offset);
}

static int read_status(struct server *server, int location) {
    bool is_read = begin_step_in_file(server, location) &&
                   file_status_at(server->descriptor, "", AT_EMPTY_PATH, &server->exchange->status);
    return is_read ? 0 : -1;
}

static bool answer(struct server *server, int socket, int location) {
    struct proxy_exchange *exchange = server->exchange;
    int located = -1;
    ssize_t result = 0;
    switch (exchange->request.call) {
    case PROXY_LOCATE: result = located = locate(server, exchange->bytes, exchange->request.flags); break;
    case PROXY_READ: result = read_file(server, location); break;
    case PROXY_STATUS: result = read_status(server, location); break;
    case PROXY_CLOSE: result = close_file(server); break;
    }
    exchange->result = result < 0 ? -errno : result;
    if (location >= 0) close(location);
    bool is_heard = proxy_give_turn(socket, located);
    if (located >= 0) close(located);
    return is_heard;
}

void proxy_serve(int socket, struct proxy_exchange *exchange) {
    struct server server = {.exchange = exchange, .descriptor = -1};
    for (int location; proxy_take_turn(socket, &location) && answer(&server, socket, location);) continue;
    close_file(&server);
    stalls_remove(getpid());
    _exit(EXIT_SUCCESS);
}
