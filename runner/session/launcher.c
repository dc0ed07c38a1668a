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

static bool needs_gate(const source_set *sources) {
    VECTOR_EACH (source, sources)
        if ((*source)->holds_main || (*source)->adopts_main) return true;
    return false;
}

static bool adopt(const source_set *sources, pid_t child, struct error *error) {
    VECTOR_EACH (source, sources)
        if ((*source)->adopts_main && !(*source)->type->adopt(*source, child, error)) return false;
    return true;
}

// A traced child stops for each signal, and would never get to its exec.
static void open_gate(struct event_source *first, pid_t child, int gate[2], int report) {
    bool is_held = child > 0 && first->holds_main;
    if (is_held) first->type->before_exec(first, child);
    close(gate[0]);
    close(gate[1]);
    while (is_held && poll(&(struct pollfd){.fd = report, .events = POLLIN}, 1, 0) == 0)
        first->type->during_exec(first);
    raise(SIGCHLD); // For the supervisor, since the holder may have taken it.
}

static void fail_exec(const char *program, int number, struct error *error) {
    if (number != ENOENT)
        error_set(error, "cannot run %s: %s", program, strerror(number));
    else if (access(program, F_OK) == 0 && strchr(program, '/'))
        error_set(error, "cannot run %s: its interpreter or loader was not found", program);
    else
        error_set(error, "cannot run %s: %s", program,
                  strchr(program, '/') ? strerror(ENOENT) : "command not found");
}

// Returns the child; or -1, with `exec_errno` set too if the exec has failed.
static pid_t run(char *const *command, char *const *environment, const struct inheritance *inherited,
                 const source_set *sources, int *exec_errno, struct error *error) {
    int report[2], gate[2];
    *exec_errno = 0;
    bool has_gate = needs_gate(sources);
    if (pipe2(report, O_CLOEXEC) != 0 || (has_gate && pipe2(gate, O_CLOEXEC) != 0)) {
        fail_exec(command[0], errno, error);
        return -1;
    }
    pid_t child = fork();
    if (child == 0) {
        if (has_gate) wait_for_end(gate);
        sigaction(SIGCHLD, &inherited->on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
        setrlimit(RLIMIT_NOFILE, &inherited->files);
        execvpe(command[0], command, environment);
        _exit(write(report[1], &errno, sizeof errno) < 0);
    }
    if (child < 0) fail_exec(command[0], errno, error);
    close(report[1]);
    if (child > 0 && !adopt(sources, child, error)) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        child = -1;
    }
    if (has_gate) open_gate(sources->items[0], child, gate, report[0]);
    if (child > 0 && read(report[0], exec_errno, sizeof *exec_errno) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
        fail_exec(command[0], *exec_errno, error);
    }
    close(report[0]);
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
                    const source_set *sources, struct launched *launched, struct error *error) {
    launched->pid = run(command, environment, inherited, sources, &launched->exec_errno, error);
    launched->environment_was_too_long = launched->exec_errno == E2BIG && environment != environ;
    if (launched->environment_was_too_long)
        launched->pid = run(command, environ, inherited, sources, &launched->exec_errno, error);
    return launched->pid > 0;
}
