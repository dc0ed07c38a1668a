// posix_spawn and its kin.
#include "hooks/hook.h"
#include "process/children.h"

#include <fcntl.h>
#include <spawn.h>

typedef int spawn_function(int *child, const char *path, const posix_spawn_file_actions_t *actions,
                           const posix_spawnattr_t *attributes, char *const arguments[],
                           char *const environment[]);

struct spawn_call {
    enum next_index function;
    const posix_spawnattr_t *attributes;
    int *child; // Gets a pid, or a pidfd. May be NULL.
};

// Zero where it cannot be told, as without /proc. The child then tells it, if it is sampled.
static int pid_of_descriptor(int pidfd) {
    int (*get_pid)(int) = (int (*)(int))redirect_find_in_libc("pidfd_getpid");
    int saved_errno = errno, pid = get_pid && !sys_is_refused(SYS_openat) ? get_pid(pidfd) : 0;
    errno = saved_errno;
    return pid > 0 ? pid : 0;
}

static int start_spawn(struct launch *launch, char *const *environment) {
    const struct spawn_call *call = launch->context;
    bool gives_pidfd = call->function == NEXT_pidfd_spawn || call->function == NEXT_pidfd_spawnp;
    int child = 0;
    int error = ((spawn_function *)next_functions[call->function])(&child, launch->target.path,
                                                                   launch->file_actions, call->attributes,
                                                                   launch->target.arguments, environment);
    if (error) return error;
    launch->pid = gives_pidfd ? pid_of_descriptor(child) : child;
    if (call->child)
        *call->child = child;
    else if (gives_pidfd)
        SYS(close, child);
    return 0;
}

static int spawn(struct spawn_call call, const char *path, bool search,
                 const posix_spawn_file_actions_t *actions, char *const *arguments,
                 char *const *environment) {
    return children_launch(&(struct launch){.target = {AT_FDCWD, path, search, NULL, arguments, environment},
                                            .spawns = true,
                                            .file_actions = actions,
                                            .start = start_spawn,
                                            .context = &call});
}

#define SPAWN_HOOK(name, search)                                                                             \
    HOOK int name(int *child, const char *path, const posix_spawn_file_actions_t *actions,                   \
                  const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) { \
        return spawn((struct spawn_call){NEXT_##name, attributes, child}, path, search, actions, arguments,  \
                     environment);                                                                           \
    }

SPAWN_HOOK(posix_spawn, false)
SPAWN_HOOK(posix_spawnp, true)
SPAWN_HOOK(old_posix_spawn, false)
SPAWN_HOOK(old_posix_spawnp, true)
SPAWN_HOOK(pidfd_spawn, false)
SPAWN_HOOK(pidfd_spawnp, true)
