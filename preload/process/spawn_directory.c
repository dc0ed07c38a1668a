#include "process/spawn_directory.h"

#include "common/bare/sys.h"

#include <fcntl.h>

// How glibc stores a file action, for which it has no getter.
struct file_action {
    enum { ACTION_CLOSE, ACTION_DUP2, ACTION_OPEN, ACTION_CHDIR, ACTION_FCHDIR } kind;
    union {
        struct {
            int descriptor, copy;
            const char *path;
            int flags, mode;
        } file;
        const char *directory;
    };
};

static int open_directory(int base, const char *path) {
    long descriptor = SYS(openat, base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return descriptor < 0 ? -1 : (int)descriptor;
}

// What `descriptor` will be when the actions from `first` up to `end` are done.
static int open_descriptor(int descriptor, const struct file_action *first, const struct file_action *end) {
    while (end-- > first) {
        if (end->kind == ACTION_DUP2 && end->file.copy == descriptor)
            descriptor = end->file.descriptor;
        else if (end->kind == ACTION_OPEN && end->file.descriptor == descriptor)
            return open_directory(*end->file.path == '/' ? AT_FDCWD : -1, end->file.path);
    }
    return open_directory(descriptor, ".");
}

int spawn_directory_open(const posix_spawn_file_actions_t *actions) {
    const struct file_action *first = (const struct file_action *)actions->__actions;
    int current = AT_FDCWD;
    for (int index = 0; index < actions->__used; index++) {
        const struct file_action *action = &first[index];
        if (action->kind != ACTION_CHDIR && action->kind != ACTION_FCHDIR) continue;
        int next = action->kind == ACTION_CHDIR ? open_directory(current, action->directory)
                                                : open_descriptor(action->file.descriptor, first, action);
        if (current >= 0) SYS(close, current);
        current = next;
    }
    return current;
}
