#include "os/listener.h"

#include "base/memory.h"
#include "common/bare/passing.h"
#include "wire/records.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { MAX_CALLERS = 64 }; // That have not spoken yet. With more, they make way in turn.

struct listener {
    struct listener_options options; // Owns its name.
    uint64_t secret[2];
    int epoll, sockets[2], callers[MAX_CALLERS];
    size_t next_to_dismiss;
};

static void watch(const struct listener *listener, int *slot) {
    epoll_ctl(listener->epoll, EPOLL_CTL_ADD, *slot,
              &(struct epoll_event){.events = EPOLLIN, .data.ptr = slot});
}

static void hang_up(int *slot) {
    if (*slot >= 0) close(*slot);
    *slot = -1;
}

static void start_listening(struct listener *listener, bool abstract) {
    const char *name = listener->options.name;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path + abstract, name, strlen(name));
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + abstract + strlen(name));
    int *slot = &listener->sockets[abstract];
    *slot = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    mode_t mask = umask(0111); // Any user may call; the secret decides.
    if (*slot >= 0 && bind(*slot, (struct sockaddr *)&address, size) != 0) hang_up(slot);
    umask(mask);
    if (*slot >= 0 && listen(*slot, listener->options.backlog) == 0) watch(listener, slot);
}

struct listener *listener_create(const struct listener_options *options) {
    struct listener *listener = memory_zeroed(1, sizeof *listener);
    listener->options = *options;
    listener->options.name = memory_copy_string(options->name);
    memcpy(listener->secret, options->secret, sizeof listener->secret);
    memset(listener->sockets, -1, sizeof listener->sockets);
    memset(listener->callers, -1, sizeof listener->callers);
    listener->epoll = epoll_create1(EPOLL_CLOEXEC);

    // The file comes first: the abstract name is public, and would tell others which path to take.
    if (options->is_file_too) start_listening(listener, false);
    start_listening(listener, true);
    return listener;
}

void listener_free(struct listener *listener) {
    if (!listener) return;
    if (listener->sockets[false] >= 0) unlink(listener->options.name);
    for (size_t index = 0; index < COUNT_OF(listener->sockets); index++) hang_up(&listener->sockets[index]);
    for (size_t index = 0; index < COUNT_OF(listener->callers); index++) hang_up(&listener->callers[index]);
    hang_up(&listener->epoll);
    free((char *)listener->options.name);
    free(listener);
}

int listener_descriptor(const struct listener *listener) { return listener->epoll; }

// Closing alone would leave it watched while a forked helper has a copy.
static void dismiss(const struct listener *listener, int *caller) {
    if (*caller >= 0) epoll_ctl(listener->epoll, EPOLL_CTL_DEL, *caller, NULL);
    hang_up(caller);
}

static void hear(const struct listener *listener, int *caller) {
    uint64_t words[2 * WIRE_MAX_PATH / sizeof(uint64_t)];
    union passing control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){words, sizeof words},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = PASSING_SIZE};
    ssize_t size = recvmsg(*caller, &message, MSG_CMSG_CLOEXEC);
    if (size < 0 && errno == EAGAIN) return;

    struct call call = {*caller, .message = words + 2, (size_t)size - sizeof listener->secret,
                        passing_get(&control)};
    if (size >= (ssize_t)sizeof listener->secret &&
        !((words[0] ^ listener->secret[0]) | (words[1] ^ listener->secret[1])) &&
        getsockopt(*caller, SOL_SOCKET, SO_PEERCRED, &call.peer, &(socklen_t){sizeof call.peer}) == 0)
        listener->options.handle(listener->options.context, &call);
    hang_up(&call.descriptor);
    dismiss(listener, caller);
}

static int *free_slot(struct listener *listener) {
    for (size_t index = 0; index < MAX_CALLERS; index++)
        if (listener->callers[index] < 0) return &listener->callers[index];
    int *slot = &listener->callers[listener->next_to_dismiss++ % MAX_CALLERS];
    dismiss(listener, slot);
    return slot;
}

static bool take_call(struct listener *listener, int socket) {
    int accepted = accept4(socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (accepted < 0) return false;
    hear(listener, &accepted);
    if (accepted < 0) return true;
    int *slot = free_slot(listener);
    *slot = accepted;
    watch(listener, slot);
    return true;
}

bool listener_serve(struct listener *listener) {
    struct epoll_event event;
    if (epoll_wait(listener->epoll, &event, 1, 0) != 1) return false;
    int *slot = event.data.ptr;
    if (slot == &listener->sockets[0] || slot == &listener->sockets[1]) return take_call(listener, *slot);
    hear(listener, slot);
    return true;
}

void listener_send_descriptor(int connection, int descriptor) {
    union passing control = {0};
    passing_set(&control, descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = PASSING_SIZE};
    sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}
