#include "session/launcher.h"

#include "base/memory.h"
#include "session/supervisor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void launcher_take_over(struct inheritance *inherited) {
    sigset_t blocked;
    supervisor_signals(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &inherited->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
    getrlimit(RLIMIT_NOFILE, &inherited->files);
    struct stat input;
    bool is_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
    inherited->input_offset = is_file ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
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

static void wait_for_end(int ends[2]) {
    close(ends[1]);
    while (read(ends[0], &(char){0}, 1) < 0 && errno == EINTR) continue;
}

// A traced child stops for each signal, and would never get to its exec.
static void hold_until_exec(struct event_source *holder, pid_t child, int gate[2], int report) {
    if (child > 0) holder->type->before_exec(holder, child);
    close(gate[0]);
    close(gate[1]);
    while (child > 0 && poll(&(struct pollfd){.fd = report, .events = POLLIN}, 1, 0) == 0)
        holder->type->during_exec(holder);
    raise(SIGCHLD); // For the supervisor, since the holder may have taken it.
}

// Returns the child, or -1 with the cause in errno, and in `exec_errno` too if the exec failed.
static pid_t run(char *const *command, char *const *environment, const struct inheritance *inherited,
                 struct event_source *holder, int *exec_errno) {
    int report[2], gate[2];
    *exec_errno = 0;
    if (pipe2(report, O_CLOEXEC) != 0) return -1;
    if (holder && pipe2(gate, O_CLOEXEC) != 0) holder = NULL;
    pid_t child = fork();
    if (child == 0) {
        if (holder) wait_for_end(gate);
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        setrlimit(RLIMIT_NOFILE, &inherited->files);
        execvpe(command[0], command, environment);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    int cause = errno;
    close(report[1]);
    if (holder) hold_until_exec(holder, child, gate, report[0]);
    if (child > 0 && read(report[0], exec_errno, sizeof *exec_errno) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
        cause = *exec_errno;
    }
    close(report[0]);
    errno = cause;
    return child;
}

void launcher_raise_file_limit(void) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

// Whoever is at the other end of a pipe must notice when the program closes it. Ours are all close-on-exec.
void launcher_let_go_of_descriptors(void) {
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
}

void launcher_rewind_input(const struct inheritance *inherited) {
    if (inherited->input_offset >= 0) lseek(STDIN_FILENO, inherited->input_offset, SEEK_SET);
}

bool launcher_start(char *const *command, char *const *environment, const struct inheritance *inherited,
                    struct event_source *holder, struct launched *launched, struct error *error) {
    launched->pid = run(command, environment, inherited, holder, &launched->exec_errno);
    launched->environment_was_too_long = launched->exec_errno == E2BIG && environment != environ;
    if (launched->environment_was_too_long)
        launched->pid = run(command, environ, inherited, holder, &launched->exec_errno);

    if (launched->pid > 0)
        launcher_raise_file_limit();
    else if (launched->exec_errno != ENOENT)
        error_set(error, "cannot run %s: %m", command[0]);
    else if (access(command[0], F_OK) == 0 && strchr(command[0], '/'))
        error_set(error, "cannot run %s: its interpreter or loader was not found", command[0]);
    else
        error_set(error, "cannot run %s: %s", command[0],
                  strchr(command[0], '/') ? strerror(ENOENT) : "command not found");
    return launched->pid > 0;
}
