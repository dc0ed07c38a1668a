// The database changes only by taking pages from the log, and the log only grows until it is begun anew with
// another header. So if that header stays the same, a log that is copied after the database repairs whatever
// was torn in the copy of the database.
#include "store/file/live_copy.h"

#include "base/memory.h"
#include "store/file/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_ATTEMPTS = 20 };

struct headers {
    char database[20]; // Up to the bytes that say whether it has a log.
    char log[32];
};

static struct headers read_headers(int database, int log) {
    struct headers headers = {0};
    if (pread(database, headers.database, sizeof headers.database, 0) < 0 ||
        pread(log, headers.log, sizeof headers.log, 0) < 0)
        memset(headers.log, 0, sizeof headers.log);
    return headers;
}

static bool copy_to(int from, const char *path) {
    int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool copied = to >= 0 && (from < 0 || files_copy(from, to));
    files_close(&to);
    return copied;
}

// Fails with EAGAIN where the writer got in the way.
static bool try_to_copy(const char *path, const char *copy_path) {
    char *log_path = files_side_name(path, SIDE_WAL), *copy_log_path = files_side_name(copy_path, SIDE_WAL);
    int flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
    int log = open(log_path, flags), database = open(path, flags);
    bool copied = database >= 0;
    if (copied) {
        struct headers before = read_headers(database, log);
        copied = copy_to(database, copy_path) && copy_to(log, copy_log_path);
        int cause = errno;
        struct headers after = read_headers(database, log);
        bool is_same_log = log < 0 ? access(log_path, F_OK) != 0 : files_is_named(log, AT_FDCWD, log_path);
        bool is_consistent = is_same_log && memcmp(&before, &after, sizeof before) == 0;
        copied &= is_consistent;
        errno = is_consistent ? cause : EAGAIN;
    }
    files_close(&database);
    files_close(&log);
    free(log_path);
    free(copy_log_path);
    return copied;
}

char *live_copy_make(const char *path) {
    char *folder = files_make_temporary_folder(NULL);
    if (!folder) return NULL;
    char *copy_path = memory_format("%s/copy.db", folder);
    free(folder);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        if (try_to_copy(path, copy_path)) return copy_path;
        if (errno != EAGAIN) break;
    }
    int cause = errno;
    live_copy_remove(copy_path);
    errno = cause;
    return NULL;
}

void live_copy_remove(char *copy_path) {
    files_remove_sides(AT_FDCWD, copy_path);
    unlink(copy_path);
    *strrchr(copy_path, '/') = '\0';
    rmdir(copy_path);
    free(copy_path);
}
