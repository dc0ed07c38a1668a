// The constructor. With -z initfirst it runs before that of any other library, libc's included, so it uses
// its own `environment` argument, and nothing that a sanitizer or an allocator could have replaced.
#include "binding/redirect.h"
#include "code/modules.h"
#include "common/launch/inject.h"
#include "handler/handlers.h"
#include "hooks/shielded_calls.h"
#include "hooks/table.h"
#include "host/guests.h"
#include "process/filter.h"
#include "process/forks.h"
#include "process/process.h"
#include "process/thread_life.h"
#include "signals/actions.h"
#include "sites/go.h"
#include "transport/attach.h"
#include "transport/pool.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/auxv.h>

static bool is_excluded(const char *path) {
    if (!*self.settings.excluded) return false;
    __typeof__(&fnmatch) matches = LIBC(fnmatch);
    for (const char *glob = self.settings.excluded; *glob; glob += text_length(glob) + 1)
        if (matches(glob, path, 0) == 0 || matches(glob, text_base_name(path), 0) == 0) return true;
    return false;
}

// Where the loader was run as a command, /proc/self/exe is the loader. `path` is zeroed.
static const char *find_executable(char *path, size_t size, const char *started_as) {
    bool found = getauxval(AT_BASE) && SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, size - 1) > 0;
    return found ? path : started_as;
}

// The innermost come first.
static bool bind_hooks(void) {
    if (self.verdict == WIRE_SAMPLED && self.settings.shields_calls) shielded_calls_add();
    table_add_hooks();
    if (self.verdict == WIRE_SAMPLED) guests_start();
    return redirect_loaded_modules();
}

static bool has_heap_checker(char *const *environment) {
    while (*environment && !text_after(*environment, "HEAPCHECK=")) environment++;
    return *environment;
}

static void start(char **arguments) {
    static char path[WIRE_MAX_PATH];
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    const char *executable = find_executable(path, sizeof path, started_as);
    self.read_clock = LIBC(clock_gettime);
    if (sys_is_refused(SYS_clock_gettime)) filter_avoid_clock_calls();
    self.pid = thread.tid = (int)SYS(getpid, 0);
    self.verdict = is_excluded(started_as) || is_excluded(executable) ? WIRE_EXCLUDED : WIRE_SAMPLED;

    if (!bind_hooks()) {
        process_send_begin(started_as, arguments);
        attach_leave(WIRE_GAP_SECCOMP);
        return;
    }
    forks_start();
    if (self.verdict == WIRE_SAMPLED) go_hook_children();
    if (self.verdict == WIRE_SAMPLED) {
        actions_start(
            &(struct actions_handlers){handlers_on_sigprof, handlers_on_spare_signal, handlers_on_crash});
        thread_life_start(arguments);
    }
    // The timer comes last: what is before it counts as start-up.
    process_send_begin(started_as, arguments);
    if (self.verdict != WIRE_SAMPLED) return;
    modules_start(executable);
    thread_life_start_timer();
}

__attribute__((constructor)) static void on_load(int count, char **arguments, char **environment) {
    (void)count;
    int saved_errno = errno;
    if (inject_read_ticket(environment, &self.ticket)) {
        inject_unwrap(environment);
        self.has_heap_checker = has_heap_checker(environment);
        bytes_copy(sys_refused, self.ticket.refused_syscalls, sizeof sys_refused);
        if (redirect_start() && attach_to_runner() && pool_is_collecting()) start(arguments);
        inject_restore_strings();
    }
    errno = saved_errno;
}
