// Passes descriptors under a low limit while its parent loads hundreds of libraries. The kernel counts those
// in flight for the whole user.
// plugins: 1
// expect: final_work
#include "burn.h"

#if PLUGIN
int filler;
#else
#include <dlfcn.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

enum { COUNT = 600 };

WORK(final_work)

static void pass_descriptors_until_end_of(int input) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    set_limit(RLIMIT_NOFILE, 64);
    do {
        union {
            struct cmsghdr header;
            char space[CMSG_SPACE(sizeof(int))];
        } control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
        memcpy(CMSG_DATA(&control.header), &input, sizeof input);
        struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        CHECK(sendmsg(ends[0], &message, 0) == 1 && recv(ends[1], (char[1]){0}, 1, 0) == 1);
    } while (poll(&(struct pollfd){.fd = input, .events = POLLIN}, 1, 1) == 0);
}

// The loader tells libraries apart by their paths too, so each copy keeps its descriptor.
static void load_copies(const char *program) {
    char path[4096];
    snprintf(path, sizeof path, "%s.1.so", program);
    int original = open(path, O_RDONLY);
    for (int number = 0; number < COUNT; number++) {
        int copy = memfd_create("copy", 0);
        CHECK(sendfile(copy, original, &(off_t){0}, 1 << 20) > 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
        CHECK(dlopen(path, RTLD_NOW));
    }
}

int main(int argc, char **argv) {
    int loading[2];
    CHECK(argc == 1 && pipe(loading) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(loading[1]);
        pass_descriptors_until_end_of(loading[0]);
        _exit(0);
    }
    load_copies(argv[0]);
    close(loading[1]);
    CHECK(wait_for(child) == 0);
    final_work(NULL);
    say("ok");
}
#endif
