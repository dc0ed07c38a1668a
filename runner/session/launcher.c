#include "session/launcher.h"

#include "base/memory.h"
#include "session/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void launcher_take_signals(struct inherited_signals *inherited) {
    sigset_t blocked;
    supervisor_signals(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &inherited->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
}

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool launcher_can_find(const char *command) {
    if (strchr(command, '/')) return is_executable(command);
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : _PATH_DEFPATH;; folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = memory_format("%.*s%s%s", length, folder, length ? "/" : "", command);
        bool found = is_executable(path);
        free(path);
        if (found || !*(folder += length)) return found;
    }
}

// Returns the child, or -1 with the cause in errno, and in `exec_errno` too if the exec failed.
static pid_t run(char *const *command, char *const *environment, const struct inherited_signals *inherited,
                 int *exec_errno) {
    int report[2];
    *exec_errno = 0;
    if (pipe2(report, O_CLOEXEC) != 0) return -1;
    pid_t child = fork();
    if (child == 0) {
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        execvpe(command[0], command, environment);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    int cause = errno;
    close(report[1]);
    if (child > 0 && read(report[0], exec_errno, sizeof *exec_errno) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
        cause = *exec_errno;
    }
    close(report[0]);
    errno = cause;
    return child;
}

// Whoever is at the other end of a pipe must notice when the program closes it. Ours are all close-on-exec.
static void let_go_of_descriptors(void) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int standard = STDIN_FILENO; null >= 0 && standard <= STDOUT_FILENO; standard++)
        dup2(null, standard);
    if (null > STDERR_FILENO) close(null);
    DIR *open_files = opendir("/proc/self/fd");
    for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0) close(descriptor);
    }
    if (open_files) closedir(open_files);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

bool launcher_start(char *const *command, char *const *environment, const struct inherited_signals *inherited,
                    struct launched *launched, struct error *error) {
    launched->pid = run(command, environment, inherited, &launched->exec_errno);
    launched->environment_was_too_long = launched->exec_errno == E2BIG && environment != environ;
    if (launched->environment_was_too_long)
        launched->pid = run(command, environ, inherited, &launched->exec_errno);

    if (launched->pid > 0)
        let_go_of_descriptors();
    else if (launched->exec_errno != ENOENT)
        error_set(error, "cannot run %s: %m", command[0]);
    else if (access(command[0], F_OK) == 0 && strchr(command[0], '/'))
        error_set(error, "cannot run %s: its interpreter or loader was not found", command[0]);
    else
        error_set(error, "cannot run %s: %s", command[0],
                  strchr(command[0], '/') ? strerror(ENOENT) : "command not found");
    return launched->pid > 0;
}
