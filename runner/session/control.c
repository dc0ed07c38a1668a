#include "session/control.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "os/listener.h"
#include "store/file/names.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 64, ANSWER_TIMEOUT_SECONDS = 5 };

struct request {
    uint32_t order;
    char name[WIRE_MAX_NAME];
};

// The listener's secret is no secret here: the caller's user decides.
struct address {
    uint64_t secret[2];
    char name[64];
};

enum { BY_INODE, BY_PATH, ADDRESS_COUNT };

struct control {
    struct control_options options;
    pthread_mutex_t listeners_lock;
    struct listener *listeners[ADDRESS_COUNT];
    int epoll; // Of them all.
    struct address inode_address;
    pid_t main_pid;
    uint64_t start_ns, resume_ns, stop_ns;
    const char *_Atomic reason_to_stop;
    _Atomic bool is_retired;
};

static struct address address_of(uint64_t device, uint64_t number) {
    struct address address = {.secret = {device, number}};
    snprintf(address.name, sizeof address.name, "tickprof-control-%" PRIx64 "-%" PRIx64, device, number);
    return address;
}

// Containers that share a network namespace have roots of their own.
static struct address address_of_path(const char *name) {
    struct stat root = {0};
    stat("/", &root);
    char *path = names_resolve(name);
    struct address address = address_of(root.st_dev, map_key_of_string(root.st_ino, path).first);
    free(path);
    return address;
}

static enum control_outcome exchange(int connection, const struct address *address,
                                     const struct request *request, struct control_answer *answer,
                                     struct error *error) {
    struct sockaddr_un socket_name = {.sun_family = AF_UNIX};
    memcpy(socket_name.sun_path + 1, address->name, strlen(address->name));
    const struct timeval timeout = {.tv_sec = ANSWER_TIMEOUT_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    struct ucred peer;
    if (connect(connection, (struct sockaddr *)&socket_name,
                (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(address->name))) != 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) {
        enum control_outcome outcome = errno == EAGAIN ? CONTROL_SILENT : CONTROL_ABSENT;
        error_set(error,
                  "its tickprof is finishing, or is on another host or in another network namespace (%m)");
        return outcome;
    }
    if (peer.uid != geteuid()) {
        error_set(error, "it is another user's (uid %u)", (unsigned)peer.uid);
        return CONTROL_REFUSED;
    }
    struct iovec parts[] = {{(void *)address->secret, sizeof address->secret},
                            {(void *)request, sizeof *request}};
    ssize_t size =
        sendmsg(connection, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)}, MSG_NOSIGNAL);
    if (size >= 0) size = recv(connection, answer, sizeof *answer, 0);
    if (size == sizeof *answer && answer->state <= COLLECTOR_DETACHED) return CONTROL_ANSWERED;
    bool has_hung_up = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
    error_set(error, "its tickprof (pid %d) does not answer: it is stopped, or finishing", peer.pid);
    return has_hung_up ? CONTROL_ABSENT : CONTROL_SILENT;
}

static enum control_outcome call_at(struct address address, const struct request *request,
                                    struct control_answer *answer, struct error *error) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connection < 0) {
        error_set(error, "%m");
        return CONTROL_REFUSED;
    }
    enum control_outcome outcome = exchange(connection, &address, request, answer, error);
    close(connection);
    return outcome;
}

enum control_outcome control_call(const char *profile_path, uint32_t order, const char *name,
                                  struct control_answer *answer, struct error *error) {
    struct request request = {.order = order};
    snprintf(request.name, sizeof request.name, "%s", name);
    struct stat file;
    enum control_outcome outcome =
        stat(profile_path, &file) == 0
            ? call_at(address_of(file.st_dev, file.st_ino), &request, answer, error)
            : CONTROL_ABSENT;
    return outcome == CONTROL_ABSENT ? call_at(address_of_path(profile_path), &request, answer, error)
                                     : outcome;
}

static void obey(struct control *control, const struct request *request) {
    char name[sizeof request->name] = "";
    switch (request->order) {
    case WIRE_PAUSE:
    case WIRE_RESUME:
        control->resume_ns = UINT64_MAX;
        collector_set_paused(control->options.collector, request->order == WIRE_PAUSE);
        break;
    case WIRE_STOP: control->reason_to_stop = "`tickprof control stop` was called"; break;
    case WIRE_SET_MARK:
        memcpy(name, request->name, sizeof name - 1);
        collector_post(control->options.collector, &(struct event){.type = EVENT_MARK, .name = name});
        break;
    default: break;
    }
}

static void serve(void *context, struct call *call) {
    struct control *control = context;
    if (control->is_retired || call->peer.uid != geteuid() || call->size != sizeof(struct request)) return;
    obey(control, call->message);
    struct control_answer answer = {control->reason_to_stop ? COLLECTOR_DETACHED
                                                            : collector_state(control->options.collector),
                                    control->main_pid, (int64_t)(clock_now_ns() - control->start_ns)};
    send(call->connection, &answer, sizeof answer, MSG_NOSIGNAL);
}

static void listen_at(struct control *control, size_t index, const struct address *address) {
    struct listener **listener = &control->listeners[index];
    pthread_mutex_lock(&control->listeners_lock);
    if (*listener) epoll_ctl(control->epoll, EPOLL_CTL_DEL, listener_descriptor(*listener), NULL);
    listener_free(*listener);
    *listener = listener_create(
        &(struct listener_options){address->name, false, BACKLOG, address->secret, serve, control});
    epoll_ctl(control->epoll, EPOLL_CTL_ADD, listener_descriptor(*listener),
              &(struct epoll_event){.events = EPOLLIN});
    pthread_mutex_unlock(&control->listeners_lock);
}

void control_follow(struct control *control, int profile_descriptor) {
    struct stat file = {0};
    fstat(profile_descriptor, &file);
    struct address address = address_of(file.st_dev, file.st_ino);
    if (strcmp(address.name, control->inode_address.name) == 0) return;
    control->inode_address = address;
    listen_at(control, BY_INODE, &address);
}

void control_retire(struct control *control) { control->is_retired = true; }

struct control *control_create(const struct control_options *options) {
    struct control *control = memory_zeroed(1, sizeof *control);
    control->options = *options;
    pthread_mutex_init(&control->listeners_lock, NULL);
    control->epoll = epoll_create1(EPOLL_CLOEXEC);
    control_follow(control, options->profile_descriptor);
    struct address address = address_of_path(options->profile_path);
    listen_at(control, BY_PATH, &address);
    return control;
}

void control_free(struct control *control) {
    if (!control) return;
    for (size_t index = 0; index < ADDRESS_COUNT; index++) listener_free(control->listeners[index]);
    if (control->epoll >= 0) close(control->epoll);
    free(control);
}

void control_start(struct control *control, pid_t main_pid, uint64_t start_ns) {
    control->main_pid = main_pid;
    control->start_ns = start_ns;
    control->resume_ns =
        control->options.resume_after_ns ? start_ns + (uint64_t)control->options.resume_after_ns : UINT64_MAX;
    control->stop_ns =
        control->options.duration_ns ? start_ns + (uint64_t)control->options.duration_ns : UINT64_MAX;
}

int control_descriptor(const struct control *control) { return control->epoll; }

uint64_t control_poll(struct control *control, bool has_caller) {
    if (has_caller) {
        pthread_mutex_lock(&control->listeners_lock);
        for (size_t index = 0; index < ADDRESS_COUNT; index++) listener_serve(control->listeners[index]);
        pthread_mutex_unlock(&control->listeners_lock);
    }
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= control->resume_ns) obey(control, &(struct request){.order = WIRE_RESUME});
    if (now_ns >= control->stop_ns && !control->reason_to_stop)
        control->reason_to_stop = "its --duration was over";
    return control->reason_to_stop ? UINT64_MAX : MIN(control->resume_ns, control->stop_ns);
}

const char *control_reason_to_stop(const struct control *control) { return control->reason_to_stop; }
