#include "os/files/proxy.h"

#include "base/clock.h"
#include "os/files/child.h"
#include "os/files/location.h"
#include "os/files/mounts.h"
#include "os/files/proxy_protocol.h"
#include "os/files/stalls.h"
#include "os/process_status.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POLL_MS = 100, STALL_POLLS = STALL_SECONDS * 1000 / POLL_MS };

// Unlike the child of a fork it has no exit signal, so a wait for the program's processes never sees it.
static pid_t start_process(int socket, struct proxy_exchange *exchange) {
    pid_t parent = getpid(), pid = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (pid != 0) return pid;
    child_detach(parent, &socket, 1);
    // `pidof tickprof` must find the runner alone.
    prctl(PR_SET_NAME, "file-proxy");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    proxy_serve(socket, exchange);
}

bool proxy_start(struct proxy *proxy) {
    if (proxy->pid) return true;
    stalls_share();
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return false;
    struct proxy_exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = exchange == MAP_FAILED ? -1 : start_process(ends[1], exchange);
    close(ends[1]);
    if (pid > 0) {
        proxy->pid = pid, proxy->socket = ends[0], proxy->exchange = exchange;
        return true;
    }
    close(ends[0]);
    if (exchange != MAP_FAILED) munmap(exchange, sizeof *exchange);
    return false;
}

// The process ends as soon as it notices. Returns its pid.
static pid_t hang_up(struct proxy *proxy) {
    pid_t pid = proxy->pid;
    shutdown(proxy->socket, SHUT_RDWR);
    close(proxy->socket);
    munmap(proxy->exchange, sizeof *proxy->exchange);
    *proxy = (struct proxy){.left_behind = proxy->left_behind};
    return pid;
}

void proxy_stop(struct proxy *proxy) {
    if (proxy->owes_answer) kill(proxy->pid, SIGKILL);
    if (proxy->pid) child_reap(hang_up(proxy));
    VECTOR_EACH (pid, &proxy->left_behind) {
        kill(*pid, SIGKILL);
        child_reap(*pid);
    }
    VECTOR_FREE(&proxy->left_behind);
}

static bool answers_within(const struct proxy *proxy, int timeout_ms) {
    return poll(&(struct pollfd){.fd = proxy->socket, .events = POLLIN}, 1, timeout_ms) > 0;
}

// It counts polls, not time, so that neither a busy CPU nor a stop of the job passes for a stall.
static bool await_answer(const struct proxy *proxy) {
    uint64_t step = proxy->exchange->step;
    for (int polls_asleep = 0; polls_asleep < STALL_POLLS;) {
        if (answers_within(proxy, POLL_MS)) return true;
        polls_asleep += process_status_letter(proxy->pid) != 'R';
        if (proxy->exchange->step != step) step = proxy->exchange->step, polls_asleep = 0;
    }
    return false;
}

// Looking up a mount point can wait for the server behind it, which is no fault of the folder that holds it.
static bool is_to_blame(const struct proxy_exchange *exchange) {
    if (exchange->request.call != PROXY_LOCATE) return true;
    struct file_status root;
    return !mounts_is_local(&exchange->step_file) &&
           file_status_at(AT_FDCWD, "/", AT_STATX_DONT_SYNC, &root) &&
           root.identity.device != exchange->step_file.identity.device;
}

static void leave_behind(struct proxy *proxy, const char *path, int location) {
    const struct proxy_exchange *exchange = proxy->exchange;
    struct stall_cause cause = {is_to_blame(exchange) ? exchange->step_file.identity.device : 0,
                                exchange->step_path_hash};
    char *real_path = path ? NULL : file_real_path(location);
    stalls_add(proxy->pid, cause, path ? path : real_path ? real_path : "a file");
    free(real_path);
    VECTOR_PUSH(&proxy->left_behind, hang_up(proxy));
}

static bool send_request(struct proxy *proxy, struct proxy_request request, const char *path, int location) {
    if (!proxy_start(proxy)) return false;
    proxy->exchange->request = request;
    if (path) snprintf(proxy->exchange->bytes, PROXY_MAX_BYTES, "%s", path);
    return proxy_give_turn(proxy->socket, location);
}

// For PROXY_LOCATE the result is a descriptor of this process.
static ssize_t result_of(const struct proxy_exchange *exchange, int received) {
    bool has_failed = exchange->result < 0;
    errno = has_failed ? (int)-exchange->result : EMFILE;
    return has_failed ? -1 : exchange->request.call == PROXY_LOCATE ? received : exchange->result;
}

// A proxy dies with the thread that started it, so the request may need a second one.
static ssize_t ask(struct proxy *proxy, struct proxy_request request, const char *path,
                   struct proxy_file file) {
    for (int attempt = 0; attempt < 2; attempt++) {
        bool must_open = request.call != PROXY_CLOSE && !path && proxy->open_serial != file.serial;
        bool is_sent = send_request(proxy, request, path, must_open ? file.location : -1);
        if (is_sent && !await_answer(proxy)) {
            leave_behind(proxy, path, file.location);
            errno = FILE_STALLED;
            return -1;
        }
        int received;
        if (is_sent && proxy_take_turn(proxy->socket, &received)) return result_of(proxy->exchange, received);
        if (proxy->pid) child_reap(hang_up(proxy));
    }
    errno = ECHILD;
    return -1;
}

int proxy_locate(struct proxy *proxy, const char *path, int flags) {
    return (int)ask(proxy, (struct proxy_request){PROXY_LOCATE, .flags = flags}, path,
                    (struct proxy_file){-1, 0});
}

static int take_located(struct proxy *proxy, int timeout_ms) {
    if (!answers_within(proxy, timeout_ms)) return -1;
    int location;
    proxy->owes_answer = false;
    proxy_take_turn(proxy->socket, &location);
    return location;
}

int proxy_locate_before(struct proxy *proxy, const char *path, uint64_t deadline_ns) {
    int late = proxy->owes_answer ? take_located(proxy, 0) : -1;
    if (late >= 0) close(late);
    uint64_t now_ns = clock_now_ns();
    if (proxy->owes_answer || now_ns >= deadline_ns) return -1;
    proxy->owes_answer = send_request(proxy, (struct proxy_request){.call = PROXY_LOCATE}, path, -1);
    return proxy->owes_answer ? take_located(proxy, (int)((deadline_ns - now_ns) / NS_PER_MS) + 1) : -1;
}

// After a failure the proxy may have either file open, or none.
static ssize_t ask_about_file(struct proxy *proxy, struct proxy_request request, struct proxy_file file) {
    ssize_t result = ask(proxy, request, NULL, file);
    int cause = errno;
    if (proxy->pid) proxy->open_serial = file.serial;
    if (result < 0) proxy_close(proxy, file);
    errno = cause;
    return result;
}

ssize_t proxy_read(struct proxy *proxy, struct proxy_file file, void *bytes, size_t size, uint64_t offset) {
    struct proxy_request request = {PROXY_READ, .offset = offset, .size = MIN(size, PROXY_MAX_BYTES)};
    ssize_t result = ask_about_file(proxy, request, file);
    if (result > 0) memcpy(bytes, proxy->exchange->bytes, (size_t)result);
    return result;
}

bool proxy_read_status(struct proxy *proxy, struct proxy_file file, struct file_status *status) {
    if (ask_about_file(proxy, (struct proxy_request){.call = PROXY_STATUS}, file) < 0) return false;
    *status = proxy->exchange->status;
    return true;
}

void proxy_close(struct proxy *proxy, struct proxy_file file) {
    if (proxy->open_serial != file.serial) return;
    proxy->open_serial = 0;
    ask(proxy, (struct proxy_request){.call = PROXY_CLOSE}, NULL, file);
}
