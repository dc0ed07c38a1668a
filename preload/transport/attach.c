#include "transport/attach.h"

#include "common/bare/passing.h"
#include "common/launch/inspect.h"
#include "transport/fine_slots.h"
#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"
#include "transport/side_tables.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { ANSWER_TIMEOUT_MS = 1000, STOPPED_AFTER_NS = 500000000 };

static void *mapped_pool;
static size_t mapped_size;
static long pool_user;
static bool needs_socket;

// In another pid namespace that path is a stranger's file, so check it before opening it.
static long open_through_proc(void) {
    char path[48];
    char *end = text_append_decimal(text_append(path, "/proc/"), (uint32_t)self.ticket.runner_pid);
    text_append_decimal(text_append(end, "/fd/"), (uint32_t)self.ticket.pool_descriptor);
    struct stat status = {0};
    if (SYS(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !S_ISREG(status.st_mode) ||
        status.st_ino != self.ticket.pool_inode)
        return -1;
    return SYS(openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
}

static void await_answer(long connection) {
    struct pollfd wanted = {.fd = (int)connection, .events = POLLIN};
    for (int attempt = 0; attempt < 3 && ARCH_SYS_POLL(&wanted, 1, ANSWER_TIMEOUT_MS) == -EINTR;) attempt++;
}

static long receive_descriptor(long connection) {
    union passing control = {0};
    char byte;
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = PASSING_SIZE};
    return SYS(recvmsg, connection, &message, MSG_CMSG_CLOEXEC) == 1 ? passing_get(&control) : -1;
}

long attach_connect(const char *prefix, bool abstract) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *end = text_append_hex(text_append(address.sun_path + abstract, prefix), self.ticket.run_id);
    long connection = SYS(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0 || SYS(connect, connection, &address, end - (char *)&address) == 0) return connection;
    SYS(close, connection);
    return -1;
}

// The message begins with the secret. Returns the connection once the answer is due, or a negative number.
static long call_runner(const void *message, size_t size) {
    long connection = attach_connect(WIRE_SOCKET_PREFIX, true);
    if (connection < 0) connection = attach_connect(WIRE_SOCKET_PREFIX, false);
    if (connection >= 0 && SYS(sendto, connection, message, size, MSG_NOSIGNAL, NULL, 0) > 0)
        await_answer(connection);
    return connection;
}

static long ask_runner(void) {
    needs_socket = true;
    long connection = call_runner(self.ticket.secret, sizeof self.ticket.secret);
    if (connection < 0) return -1;
    long descriptor = receive_descriptor(connection);
    SYS(close, connection);
    return descriptor;
}

bool attach_tell_of_exec(enum wire_exec_step step, enum wire_verdict verdict,
                         const struct wire_ticket *ticket) {
    struct {
        uint64_t secret[2];
        struct wire_exec_call call;
    } message = {{self.ticket.secret[0], self.ticket.secret[1]}, {step, verdict, SYS(gettid, 0), *ticket}};
    long connection = call_runner(&message, sizeof message);
    if (connection < 0) return false;
    char is_traced = false;
    SYS(read, connection, &is_traced, sizeof is_traced);
    SYS(close, connection);
    return is_traced;
}

static bool are_sound(const struct wire_settings *settings) {
    return settings->checksum == wire_settings_checksum(settings) && settings->proof == self.ticket.proof &&
           settings->version == WIRE_VERSION;
}

static bool keep_mapping(long address, size_t size) {
    if (address < 0) return false;
    mapped_pool = (void *)address;
    mapped_size = size;
    pool_user = SYS(geteuid, 0);
    SYS(madvise, mapped_pool, size, MADV_DONTDUMP);
    return true;
}

// Closes the descriptor. A pool that is mapped already is replaced in one step, in case a writer is left in
// it.
static bool map_pool(long descriptor, struct wire_settings *settings) {
    if (descriptor < 0) return false;
    long address = -1;
    long size = SYS(pread64, descriptor, settings, sizeof *settings, offsetof(struct wire_pool, settings));
    size_t share = 0;
    if (size == sizeof *settings && are_sound(settings))
        share = mapped_pool ? mapped_size : inspect_pool_share(settings->pool_size);
    if (share)
        address = SYS(mmap, mapped_pool, share, PROT_READ | PROT_WRITE,
                      MAP_SHARED | (mapped_pool ? MAP_FIXED : 0), descriptor, 0);
    if (address >= 0) side_tables_map(descriptor);
    SYS(close, descriptor);
    return keep_mapping(address, share);
}

static bool map_segment(void) {
    long address = SYS(shmat, self.ticket.pool_descriptor, NULL, 0);
    if (address < 0) return false;
    self.settings = ((const struct wire_pool *)address)->settings;
    if (!are_sound(&self.settings)) {
        SYS(shmdt, address);
        return false;
    }
    side_tables_adopt((char *)address);
    return keep_mapping(address, self.settings.pool_size);
}

static bool map_file(void) {
    long descriptor = open_through_proc();
    return map_pool(descriptor >= 0 ? descriptor : ask_runner(), &self.settings);
}

bool attach_to_runner(void) {
    if (!(self.ticket.runner_pid ? map_file() : map_segment())) return false;
    pool_open(mapped_pool, mapped_size);
    return true;
}

bool attach_by_handover(void) {
    int ends[2] = {-1, -1};
    if (SYS(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) return false;
    bool is_mapped = map_pool(receive_descriptor(ends[0]), &self.settings);
    SYS(close, ends[0]);
    SYS(close, ends[1]);
    if (is_mapped) pool_open(mapped_pool, mapped_size);
    return is_mapped;
}

bool attach_is_runner_awake(void) { return record_clock_runner_silence_ns() < STOPPED_AFTER_NS; }

bool attach_would_be_prompt(void) { return !needs_socket || attach_is_runner_awake(); }

void attach_leave(enum wire_gap_cause cause) {
    record_send_gap(cause);
    fine_slots_start_over();
    attach_give_back_pool();
}

void attach_give_back_pool(void) {
    if (!pool_close()) return;
    side_tables_leave();

    // Writers that are still at work go on in private memory. Only without any can the addresses be given up.
    if (pool_is_idle())
        SYS(munmap, mapped_pool, mapped_size);
    else
        SYS(mmap, mapped_pool, mapped_size, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    mapped_pool = NULL;
}

void attach_follow_memory_limit(void) {
    size_t share = inspect_pool_share(self.settings.pool_size);
    if ((share >= mapped_size && !side_tables_exceed_memory_limit()) || state_is_borrowed()) return;
    if (!share || !pool_begin_resizing()) {
        attach_leave(WIRE_GAP_MEMORY_LIMIT);
        return;
    }
    if (share < mapped_size && SYS(munmap, (char *)mapped_pool + share, mapped_size - share) == 0)
        mapped_size = share;
    side_tables_follow_memory_limit();
    pool_open(mapped_pool, mapped_size);
}

// One page stays, from which mremap can grow the mapping again with no descriptor.
bool attach_fold_pool(void) {
    if (sys_is_refused(SYS_mremap) || sys_is_refused(SYS_munlock) || state_is_borrowed() ||
        !pool_begin_resizing())
        return false;
    SYS(mremap, mapped_pool, mapped_size, ARCH_PAGE_BYTES, 0);
    side_tables_fold();
    return true;
}

void attach_unfold_pool(void) {
    side_tables_unfold();
    SYS(munlock, mapped_pool, ARCH_PAGE_BYTES);
    long address = SYS(mremap, mapped_pool, ARCH_PAGE_BYTES, mapped_size, MREMAP_MAYMOVE);
    if (address < 0) return;
    mapped_pool = (void *)address;
    pool_open(mapped_pool, mapped_size);
}

bool attach_has_changed_user(void) {
    uid_t real = 0, effective = 0, saved = 0;
    return mapped_pool && SYS(getresuid, &real, &effective, &saved) == 0 && real != pool_user &&
           effective != pool_user && saved != pool_user && !state_is_borrowed();
}

void attach_follow_user(void) {
    if (!attach_has_changed_user()) return;
    fine_slots_start_over();
    struct wire_settings settings;
    bool may_ask = pool_is_collecting() && attach_is_runner_awake();
    long descriptor = may_ask ? ask_runner() : -1;
    uint64_t old_pool_ns = descriptor >= 0 ? record_clock_now_ns() : 0;
    bool closed = descriptor >= 0 && pool_begin_resizing();
    bool replaced = map_pool(descriptor, &settings);
    if (closed && replaced) wire_take_time(mapped_pool, old_pool_ns); // Our next record must follow our last.
    if (closed) pool_open(mapped_pool, mapped_size);
    if (!replaced) attach_leave(WIRE_GAP_USER_CHANGED);
}
