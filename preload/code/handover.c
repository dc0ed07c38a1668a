#include "code/handover.h"

#include "common/bare/passing.h"
#include "common/launch/inspect.h"
#include "transport/attach.h"
#include "transport/pool.h"
#include "transport/record_clock.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/single_threaded.h>
#include <sys/socket.h>

enum { FILES_PER_WAKEUP = 16, MAX_IN_FLIGHT = 28, WAIT_STEPS = 50, WAIT_STEP_NS = 500000 };

// Hashes of the paths of loaded modules that were handed over. Another dlopen of one only counts a reference,
// which takes far less time than a handover. Where two share a slot, the first is forgotten.
static _Atomic uint64_t loaded[16384];

// A hash of the path of the thread's last dlopen, if the runner was given that file.
static _Thread_local uint64_t handed_over;

static _Atomic uint64_t *slot_of(uint64_t hash) {
    return &loaded[wire_hash(0, &hash, sizeof hash) % COUNT_OF(loaded)];
}

static uint64_t hash_of(const char *path) {
    uint64_t hash = 1;
    while (*path) hash = (hash ^ (uint8_t)*path++) * 0x100000001b3; // FNV-1a
    return hash;
}

static bool is_needed(const char *path, bool is_executable) {
    if (text_base_name(path) == path || text_equal(path, self.settings.library)) return false;

    // The runner opens an executable as it hears of it, but is too slow at that on old and emulated kernels.
    bool stays = (is_executable && !self.settings.shields_calls) || text_after(path, "/usr/") ||
                 text_after(path, "/lib");
    return !stays || inspect_root() != self.settings.root;
}

// The kernel refuses to pass descriptors for a process whose user has more of them in flight than that
// process's limit.
static bool is_harmless(void) {
    struct rlimit files = {0};
    return SYS(prlimit64, 0, RLIMIT_NOFILE, NULL, &files) == 0 &&
           files.rlim_cur >= 4 * (rlim_t)WIRE_INBOX_BACKLOG;
}

static void send_file(long connection, int descriptor, const char *path) {
    struct wire_file file = {self.ticket.process_id, record_clock_now_ns()};
    struct iovec parts[] = {{self.ticket.secret, sizeof self.ticket.secret},
                            {&file, sizeof file},
                            {(char *)path, text_length(path) + 1}};
    union passing control = {0};
    passing_set(&control, descriptor);
    struct msghdr message = {.msg_iov = parts,
                             .msg_iovlen = COUNT_OF(parts),
                             .msg_control = &control,
                             .msg_controllen = PASSING_SIZE};
    SYS(sendmsg, connection, &message, MSG_NOSIGNAL);
}

// The runner takes a few files in its next round. Waking it for each would cost the program as much again as
// the handover.
static void count_in_flight(void) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return;
    bool should_wake = ++pool->files_in_flight % FILES_PER_WAKEUP == 0;
    pool_leave();
    long call = should_wake ? attach_connect(WIRE_SOCKET_PREFIX, true) : -1;
    if (call >= 0) SYS(close, call);
}

// Other processes of the user may have a lower limit, so a burst must not outrun the runner. The last step
// clears the count, so a runner that is stopped holds programs up only until its backlog is full.
static void wait_for_runner(void) {
    for (int step = 0; step <= WAIT_STEPS; step++) {
        struct wire_pool *pool = pool_enter();
        if (!pool) return;
        if (step == WAIT_STEPS) pool->files_in_flight = 0;
        bool has_room = pool->files_in_flight < MAX_IN_FLIGHT;
        pool_leave();
        if (has_room) return;
        SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
    }
}

// O_PATH, since closing a file that was really opened would drop the program's locks on it.
static void hand_over(const char *path, bool is_executable) {
    long descriptor = is_harmless() ? SYS(openat, AT_FDCWD, path, O_PATH | O_CLOEXEC) : -1;
    if (descriptor == -ENOENT && is_executable)
        descriptor = SYS(openat, AT_FDCWD, "/proc/self/exe", O_PATH | O_CLOEXEC);
    if (descriptor < 0) return;
    long connection = attach_connect(WIRE_INBOX_PREFIX, true);
    if (connection >= 0) {
        send_file(connection, (int)descriptor, path);
        SYS(close, connection);
    }
    SYS(close, descriptor);
    if (connection >= 0) count_in_flight();
}

void handover_before_load(const char *path) {
    handed_over = 0;
    if (!path || !pool_takes_samples()) return;
    uint64_t hash = hash_of(path);
    if (!is_needed(path, false) || *slot_of(hash) == hash) return;
    handed_over = hash;
    wait_for_runner();
    hand_over(path, false);
}

uint64_t handover_after_load(const char *path, bool is_executable) {
    uint64_t hash = hash_of(path);
    if (handed_over != hash) {
        if (!is_needed(path, is_executable)) return 0;
        // The loader's lock is held, and another thread must not come to fork meanwhile: see modules.c.
        if (__libc_single_threaded) wait_for_runner();
        hand_over(path, is_executable);
    }
    *slot_of(hash) = hash;
    return hash;
}

void handover_after_unload(uint64_t tag) {
    if (tag && *slot_of(tag) == tag) *slot_of(tag) = 0;
}
