#include "sources/ptrace/permission.h"

#include "os/proc.h"
#include "os/process_status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define HAS_ENDED "there is no such process, or it has ended"

#define YAMA_SETTING "/proc/sys/kernel/yama/ptrace_scope"

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATORS, YAMA_NOBODY };
enum { WARDEN_STEPS = 2000, WARDEN_STEP_US = 1000 };

static int yama_scope(void) {
    FILE *setting = fopen(YAMA_SETTING, "re");
    int digit = setting ? fgetc(setting) : '0';
    if (setting) fclose(setting);
    return digit - '0';
}

// A filter may kill for the call, so a child makes it.
static bool succeeds_in_child(bool (*attempt)(void)) {
    pid_t child = fork();
    if (child == 0) _exit(!attempt());
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool reaches_kernel(void) {
    prctl(PR_SET_DUMPABLE, 0);
    return ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno == ESRCH;
}

static bool can_seize_child(void) {
    int ends[2];
    if (pipe(ends) != 0) return false;
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit(read(ends[0], &(char){0}, 1) != 0);
    }
    bool seized = child > 0 && ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    close(ends[1]);
    return waitpid(child, NULL, 0) == child && seized;
}

// The answer does not change, and without a filter takes no child.
static bool passes_filter(bool (*attempt)(void), int *known) {
    if (!*known) *known = prctl(PR_GET_SECCOMP) == 0 || succeeds_in_child(attempt) ? 1 : -1;
    return *known > 0;
}

bool permission_to_call_ptrace(struct error *error) {
    static int known;
    return passes_filter(reaches_kernel, &known) ||
           error_set(error,
                     "a seccomp filter forbids ptrace here. Allow that call in the container's profile (in "
                     "Docker, --cap-add SYS_PTRACE)");
}

// With these arguments the calls do nothing. One that a filter only refuses does no harm.
static bool survives_samplers_calls(void) {
    static const long calls[] = {SYS_timer_create,  SYS_timer_settime, SYS_timer_delete, SYS_sigaltstack,
                                 SYS_rt_sigpending, SYS_tgkill,        SYS_getresuid,    SYS_socketpair,
                                 SYS_getsockopt,    SYS_pidfd_open,    SYS_pidfd_getfd};
    prctl(PR_SET_DUMPABLE, 0);
    for (size_t index = 0; index < sizeof calls / sizeof *calls; index++)
        syscall(calls[index], -1L, 0L, 0L, 0L, 0L);
    return true;
}

bool permission_for_samplers_calls(void) {
    static int known;
    return passes_filter(survives_samplers_calls, &known);
}

static bool fail_for_yama(struct error *error) {
    int scope = yama_scope();
    return error_set(
        error, "Yama allows ptrace %s (" YAMA_SETTING " is %d)%s",
        scope == YAMA_DESCENDANTS ? "only of a process's own descendants"
        : scope == YAMA_NOBODY    ? "to nobody"
                                  : "only to root",
        scope,
        scope == YAMA_DESCENDANTS
            ? ". Run tickprof as root, or have the program call prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY)"
        : scope == YAMA_NOBODY ? ""
                               : ". Run tickprof as root");
}

bool permission_for_children(struct error *error) {
    if (!permission_to_call_ptrace(error)) return false;
    if (succeeds_in_child(can_seize_child)) return true;
    if (yama_scope() >= YAMA_ADMINISTRATORS) return fail_for_yama(error);
    return error_set(
        error, "ptrace is refused: a debugger follows tickprof's children, or a security module forbids it");
}

static bool check_tracer(pid_t pid, const char *advice, struct error *error) {
    struct proc_stat status;
    long tracer = proc_read_status_number(pid, "TracerPid");
    return tracer <= 0 || error_set(error, "it is already traced by pid %ld (%s)%s", tracer,
                                    proc_read_stat((pid_t)tracer, 0, &status) ? status.name : "?", advice);
}

static bool explain_refusal(pid_t pid, struct error *error) {
    long user = proc_read_status_number(pid, "Uid");
    char memory_path[32];
    snprintf(memory_path, sizeof memory_path, "/proc/%d/mem", pid);
    struct stat file;
    if (!check_tracer(pid, "", error)) return false;
    if (geteuid() == 0)
        return error_set(
            error,
            "root lacks the capability CAP_SYS_PTRACE here, or a security module forbids it. Add that "
            "capability (in Docker, --cap-add SYS_PTRACE), or run tickprof as user %ld",
            user);
    if (user != (long)getuid())
        return error_set(error, "it belongs to another user (uid %ld). Run tickprof as that user, or as root",
                         user);
    if (stat(memory_path, &file) == 0 && file.st_uid != getuid())
        return error_set(error, "it has changed user, gained privileges or made itself undumpable. Run "
                                "tickprof as root");
    if (yama_scope() >= YAMA_DESCENDANTS) return fail_for_yama(error);
    return error_set(error, "it has another group or more capabilities, or a security module forbids it. Run "
                            "tickprof as root");
}

void permission_explain_need(pid_t tid, struct error *cause) {
    struct error refusal;
    explain_refusal(tid, &refusal);
    error_set(cause, "needs ptrace: %s", refusal.text);
}

bool permission_is_moot(pid_t tid) {
    struct proc_stat status;
    if (!proc_read_stat(tid, tid, &status)) return !process_status_exists(tid);
    return status.flags & PROC_IS_EXITING || status.letter == 'Z' || status.letter == 'X';
}

static bool is_traced_by_warden(pid_t pid) {
    struct proc_stat tracer;
    return proc_read_stat((pid_t)proc_read_status_number(pid, "TracerPid"), 0, &tracer) &&
           strcmp(tracer.name, PERMISSION_WARDEN_NAME) == 0;
}

// Opening a process's memory takes the same permission as ptrace.
bool permission_for_process(pid_t pid, struct error *error) {
    struct proc_stat status;
    if (pid == getpid()) return error_set(error, "that is this tickprof");
    if (!process_status_is_running(pid)) return error_set(error, HAS_ENDED);
    if (!proc_read_stat(pid, 0, &status))
        return error_set(error, "it belongs to another user, and /proc hides it. Run tickprof as that user");

    // The warden of a tickprof that has just been killed is done in a moment.
    for (int step = 0; step < WARDEN_STEPS && is_traced_by_warden(pid); step++) usleep(WARDEN_STEP_US);
    if (!check_tracer(pid, ". Detach that first", error)) return false;

    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory >= 0) close(memory);
    bool is_open = memory >= 0 || (errno != EACCES && errno != EPERM);
    if (!is_open && permission_is_moot(pid)) return error_set(error, HAS_ENDED);
    struct error cause;
    return (permission_to_call_ptrace(&cause) && (is_open || explain_refusal(pid, &cause))) ||
           error_set(error, "%s. Or start it with `tickprof record -- COMMAND`", cause.text);
}
