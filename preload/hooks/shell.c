#include "hooks/shell.h"

#include "common/launch/inject.h"
#include "hooks/hook.h"
#include "hooks/signal_mask.h"
#include "hooks/wait.h"
#include "process/children.h"
#include "process/process.h"
#include "signals/actions.h"
#include "signals/mask.h"
#include "transport/pool.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL "/bin/sh"

struct shell_arguments {
    char *words[5];
};

// From 2.38 on, libc keeps the shell from taking a command for an option.
static struct shell_arguments arguments_for(const char *command) {
    const char *minor = text_after(gnu_get_libc_version(), "2.");
    bool ends_options = !minor || minor[0] > '3' || (minor[0] == '3' && minor[1] >= '8');
    return ends_options ? (struct shell_arguments){{"sh", "-c", "--", (char *)command}}
                        : (struct shell_arguments){{"sh", "-c", (char *)command}};
}

// Guards all that follows.
static pthread_mutex_t shell_lock = PTHREAD_MUTEX_INITIALIZER;

// While any thread is in system(), the process ignores the terminal's two signals.
static int system_calls;
static struct sigaction saved_interrupt, saved_quit;

// libc's popen takes no environment, so `environ` points at a wrapped copy while it runs. Another thread may
// be reading that copy, so it is never freed.
static char **lent_environment, **own_environment;
static size_t lent_size;

void hooks_reset_shell_state(void) {
    if (lent_environment && environ == lent_environment) environ = own_environment;
    shell_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

// Returns those of the two that the shell should get with their default action.
static uint64_t begin_system(void) {
    pthread_mutex_lock(&shell_lock);
    if (system_calls++ == 0) {
        struct sigaction ignore = {.sa_handler = SIG_IGN};
        actions_change(SIGINT, &ignore, &saved_interrupt);
        actions_change(SIGQUIT, &ignore, &saved_quit);
    }
    uint64_t defaults = (saved_interrupt.sa_handler != SIG_IGN ? MASK_BIT(SIGINT) : 0) |
                        (saved_quit.sa_handler != SIG_IGN ? MASK_BIT(SIGQUIT) : 0);
    pthread_mutex_unlock(&shell_lock);
    return defaults;
}

static void end_system(void) {
    pthread_mutex_lock(&shell_lock);
    if (--system_calls == 0) {
        actions_change(SIGINT, &saved_interrupt, NULL);
        actions_change(SIGQUIT, &saved_quit, NULL);
    }
    pthread_mutex_unlock(&shell_lock);
}

static int wait_for_shell(pid_t shell) {
    int status;
    return TEMP_FAILURE_RETRY(hooks_wait4(shell, &status, 0, NULL)) == shell ? status : -1;
}

static void cancel_system(void *shell) {
    sys_unchecked(SYS_kill, *(pid_t *)shell, SIGKILL, 0, 0, 0, 0);
    wait_for_shell(*(pid_t *)shell);
    end_system();
}

static int wait_cancellably(pid_t shell) {
    int status;
    pthread_cleanup_push(cancel_system, &shell);
    status = wait_for_shell(shell);
    pthread_cleanup_pop(0);
    return status;
}

// libc's would hold a lent `environ` until the command ends, so this does what POSIX describes by itself.
HOOK int system(const char *command) {
    if (!command) return NEXT(system)(command);
    sigset_t defaults = {{begin_system()}}, child_signal = {{MASK_BIT(SIGCHLD)}}, mask = {{0}};
    hooks_change_mask(SIG_BLOCK, &child_signal, &mask);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &mask);
    posix_spawnattr_setsigdefault(&attributes, &defaults);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t shell = 0;
    struct shell_arguments arguments = arguments_for(command);
    int error = posix_spawn(&shell, SHELL, NULL, &attributes, arguments.words, environ); // The hook.
    int status = error ? 0 : wait_cancellably(shell);

    end_system();
    hooks_change_mask(SIG_SETMASK, &mask, NULL);

    // Releases and distributions differ in how they report a failure, so libc is left to meet it too.
    return error ? NEXT(system)(command) : status;
}

// glibc keeps it behind the stream and its table of methods. Only the profile would suffer if that changed.
static int pid_of_stream(FILE *stream) {
    return *(const pid_t *)((char *)stream + sizeof(FILE) + sizeof(void *));
}

struct popen_call {
    const char *command, *mode;
    FILE *stream;
};

static bool lend_environment(char *const *wrapped) {
    struct wire_ticket ticket;
    if (!inject_read_ticket(wrapped, &ticket)) return true;
    size_t size = inject_size(wrapped, &self.settings);
    if (size > lent_size) {
        long space = SYS(mmap, NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (space < 0) return false;
        lent_environment = (char **)space;
        lent_size = 2 * size;
    }
    own_environment = environ;
    environ = inject_wrap(lent_environment, wrapped, &self.settings, &ticket);
    return true;
}

static int start_popen(struct launch *launch, char *const *environment) {
    struct popen_call *call = launch->context;
    if (environment != environ && !lend_environment(environment)) return E2BIG;
    call->stream = NEXT(popen)(call->command, call->mode);
    if (lent_environment && environ == lent_environment) environ = own_environment;
    if (!call->stream) return errno;
    launch->pid = pid_of_stream(call->stream);
    return 0;
}

HOOK FILE *popen(const char *command, const char *mode) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&shell_lock);
    struct popen_call call = {command, mode, NULL};
    struct shell_arguments arguments = arguments_for(command);
    struct launch launch = {.target = {AT_FDCWD, SHELL, false, NULL, arguments.words, environ},
                            .spawns = true,
                            .start = start_popen,
                            .context = &call};
    int error = children_launch(&launch);
    pthread_mutex_unlock(&shell_lock);
    pthread_setcancelstate(cancel_state, NULL);
    if (error) errno = error;
    return call.stream;
}

HOOK int pclose(FILE *stream) {
    int pid = pool_is_collecting() ? pid_of_stream(stream) : 0;
    int status = NEXT(pclose)(stream);
    if (status != -1) process_send_reaped(pid, status, NULL);
    return status;
}
