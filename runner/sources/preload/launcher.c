#include "sources/preload/launcher.h"

#include "base/memory.h"
#include "common/launch/inject.h"
#include "common/launch/inspect.h"
#include "os/tick_probe.h"
#include "session/supervisor.h"
#include "sources/preload/library.h"
#include "sources/preload/shared_pool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOADER "/lib64/ld-linux-x86-64.so.2"

void launcher_take_signals(struct inherited_signals *inherited) {
    sigset_t blocked;
    supervisor_signals(&blocked);
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, &inherited->mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
}

// Its other arguments are zero, with which it does nothing.
static bool is_call_refused(long number, long first, long second) {
    return syscall(number, first, second, 0L, 0L, 0L, 0L) < 0 &&
           (errno == EPERM || errno == ENOSYS || errno == EINVAL);
}

// A filter that the runner inherited cannot be read, and may kill, so under one a child tries the call.
static void try_call(long number, long first, long second, struct wire_ticket *ticket) {
    bool is_filtered = prctl(PR_GET_SECCOMP) != 0;
    pid_t child = is_filtered ? fork() : -1;
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        _exit(is_call_refused(number, first, second));
    }
    int status;
    if (is_filtered ? child < 0 || waitpid(child, &status, 0) != child || status != 0
                    : is_call_refused(number, first, second))
        ticket->refused_syscalls[number / 64] |= UINT64_C(1) << (number % 64);
}

static bool pack_globs(char *const *globs, struct wire_settings *settings, struct error *error) {
    size_t used = 0;
    for (; globs && *globs; globs++) {
        size_t size = strlen(*globs) + 1;
        if (used + size >= sizeof settings->excluded)
            return error_set(error, "the --exclude patterns are longer than %zu bytes together",
                             sizeof settings->excluded - 2);
        memcpy(settings->excluded + used, *globs, size);
        used += size;
    }
    return true;
}

bool launcher_prepare(const struct launcher_options *options, struct wire_settings *settings,
                      struct wire_ticket *ticket, struct error *error) {
    uint64_t random[5];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return error_set(error, "cannot get random bytes: %m");
    *ticket = (struct wire_ticket){.run_id = random[0],
                                   .secret = {random[1], random[2]},
                                   .proof = random[3],
                                   .process_id = random[4] | 1};
    try_call(SYS_process_vm_readv, 0, 0, ticket);
    try_call(SYS_io_uring_enter, -1, 0, ticket);
    try_call(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP_SIZE, ticket);

    *settings = (struct wire_settings){.proof = ticket->proof,
                                       .version = WIRE_VERSION,
                                       .follow_children = options->follow_children,
                                       .supports_runtimes = options->supports_runtimes,
                                       .supports_itt = options->supports_itt,
                                       .tick_ns = (uint32_t)options->tick_ns,
                                       .interval_ticks = (uint32_t)(options->interval_ns / options->tick_ns),
                                       .pool_size = shared_pool_suggested_size(),
                                       .root = inspect_root()};
    if (!options->needs_library) return true;
    if (!inspect_identify(LOADER, &settings->loader))
        return error_set(error, "cannot find glibc's loader, " LOADER);
    if (!pack_globs(options->excluded, settings, error) ||
        !library_find("libtickprof.so", settings->library, sizeof settings->library, error))
        return false;
    if (options->observes_waits &&
        !library_find("libtickprof-waits.so", settings->companions[WIRE_COMPANION_waits], sizeof settings->companions[WIRE_COMPANION_waits], error))
        return false;
    settings->shields_calls = tick_probe_interrupts_calls(options->tick_ns);
    settings->least_expiry_ns = (uint64_t)tick_probe_least_expiry_ns(options->tick_ns);
    settings->checksum = wire_settings_checksum(settings);
    return true;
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

enum wire_verdict launcher_inspect(char *const *command, const struct wire_settings *settings) {
    struct inspect_target target = {AT_FDCWD, command[0], true, getenv("PATH"), command, environ};
    bool exists;
    return inspect_program(&target, settings, &exists);
}

bool launcher_start(char *const *command, const struct wire_settings *settings,
                    const struct wire_ticket *ticket, const struct inherited_signals *inherited,
                    struct launched *launched, struct error *error) {
    if (launched->verdict == WIRE_SAMPLED) {
        void *space = memory_zeroed(1, inject_size(environ, settings));
        char **wrapped = inject_wrap(space, environ, settings, ticket);
        launched->pid = run(command, wrapped, inherited, &launched->exec_errno);
        free(space);
        if (launched->exec_errno == E2BIG) launched->verdict = WIRE_ARGUMENTS_TOO_LONG;
    }
    if (launched->verdict != WIRE_SAMPLED)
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
