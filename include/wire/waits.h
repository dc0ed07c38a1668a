// Time off the CPU, for --collect threading.
//
// A thread sums its short waits by call site and object, and sends a sum with its stack once that is worth an
// interval. What it has not sent yet, and the wait that it is in, lie in a table behind the pool, where the
// runner finds them after any death.
#ifndef TICKPROF_WIRE_WAITS_H
#define TICKPROF_WIRE_WAITS_H

#include "wire/records.h"

#include <stdatomic.h>

// Each is a function of libc, and the kind of wait that the profile takes it for.
// clang-format off
#define WIRE_LOCKING_CALLS(X)                                                                                \
    X(pthread_mutex_lock, MUTEX) X(pthread_mutex_timedlock, MUTEX) X(pthread_mutex_clocklock, MUTEX)         \
    X(mtx_lock, MUTEX) X(mtx_timedlock, MUTEX) X(pthread_spin_lock, SPIN_LOCK)                               \
    X(pthread_rwlock_rdlock, RWLOCK) X(pthread_rwlock_timedrdlock, RWLOCK)                                   \
    X(pthread_rwlock_clockrdlock, RWLOCK) X(pthread_rwlock_wrlock, RWLOCK)                                   \
    X(pthread_rwlock_timedwrlock, RWLOCK) X(pthread_rwlock_clockwrlock, RWLOCK)                              \
    X(pthread_mutex_unlock, HOLD) X(mtx_unlock, HOLD) X(pthread_rwlock_unlock, HOLD)                         \
    X(pthread_spin_unlock, HOLD)                                                                             \
    X(pthread_cond_wait, CONDITION) X(pthread_cond_timedwait, CONDITION)                                     \
    X(pthread_cond_clockwait, CONDITION) X(cnd_wait, CONDITION) X(cnd_timedwait, CONDITION)

// These wait on their first argument.
#define WIRE_OBJECT_CALLS(X)                                                                                 \
    X(pthread_barrier_wait, BARRIER) X(sem_wait, SEMAPHORE) X(sem_timedwait, SEMAPHORE)                      \
    X(sem_clockwait, SEMAPHORE)

#define WIRE_PLAIN_CALLS(X)                                                                                  \
    X(pthread_join, JOIN) X(pthread_timedjoin_np, JOIN) X(pthread_clockjoin_np, JOIN) X(thrd_join, JOIN)     \
    X(sleep, SLEEP) X(usleep, SLEEP) X(nanosleep, SLEEP) X(clock_nanosleep, SLEEP) X(thrd_sleep, SLEEP)      \
    X(read, IO) X(__read_chk, IO) X(readv, IO) X(pread, IO) X(pread64, IO) X(__pread_chk, IO)                \
    X(__pread64_chk, IO) X(preadv, IO) X(preadv64, IO) X(preadv2, IO) X(preadv64v2, IO)                      \
    X(write, IO) X(writev, IO) X(pwrite, IO) X(pwrite64, IO) X(pwritev, IO) X(pwritev64, IO)                 \
    X(pwritev2, IO) X(pwritev64v2, IO) X(eventfd_read, IO)                                                   \
    X(recv, IO) X(__recv_chk, IO) X(recvfrom, IO) X(__recvfrom_chk, IO) X(recvmsg, IO) X(recvmmsg, IO)       \
    X(send, IO) X(sendto, IO) X(sendmsg, IO) X(sendmmsg, IO) X(accept, IO) X(accept4, IO) X(connect, IO)     \
    X(getaddrinfo, IO) X(sendfile, IO) X(sendfile64, IO) X(splice, IO) X(copy_file_range, IO)                \
    X(open, IO) X(open64, IO) X(openat, IO) X(openat64, IO) X(fcntl, IO) X(fcntl64, IO) X(flock, IO)         \
    X(lockf, IO) X(lockf64, IO) X(fsync, IO) X(fdatasync, IO) X(msync, IO) X(sync, IO) X(syncfs, IO)  \
    X(mq_receive, IO) X(mq_timedreceive, IO) X(mq_send, IO) X(mq_timedsend, IO) X(msgrcv, IO) X(msgsnd, IO)  \
    X(aio_suspend, IO) X(__uflow, IO) X(__underflow, IO) X(fflush, IO)                                       \
    X(semop, SEMAPHORE) X(semtimedop, SEMAPHORE)                                                             \
    X(poll, POLL) X(__poll_chk, POLL) X(ppoll, POLL) X(__ppoll_chk, POLL) X(select, POLL) X(pselect, POLL)   \
    X(epoll_wait, POLL) X(epoll_pwait, POLL) X(epoll_pwait2, POLL)                                           \
    X(wait, CHILD) X(waitpid, CHILD) X(wait3, CHILD) X(wait4, CHILD) X(waitid, CHILD) X(system, CHILD)       \
    X(pclose, CHILD) X(pause, SIGNAL)                                                                        \
    X(sigsuspend, SIGNAL) X(sigwait, SIGNAL) X(sigwaitinfo, SIGNAL) X(sigtimedwait, SIGNAL)

#define WIRE_STREAM_CALLS(X)                                                                                 \
    X(fgetc, IO) X(getc, IO) X(getchar, IO) X(fgets, IO) X(__fgets_chk, IO) X(getline, IO) X(getdelim, IO)   \
    X(__getdelim, IO) X(fread, IO) X(__fread_chk, IO) X(fwrite, IO)

// No functions of libc. `futex_lock` is a wait on a futex that behaves like a mutex. `gil_tick` is a hold
// that has the stack of its thread's last sample of CPU time.
#define WIRE_OTHER_CALLS(X)                                                                                  \
    X(futex_wait, FUTEX) X(futex_lock, FUTEX_LOCK) X(futex_wake, HOLD)                                       \
    X(__itt_sync_prepare, ITT_LOCK) X(__itt_sync_releasing, HOLD) X(condition_wait, HOLD)                    \
    X(other_waits, MIXED) X(lock_wait, RUNTIME_LOCK) X(lock_release, HOLD)                                   \
    X(gil_wait, RUNTIME_LOCK) X(gil_hold, HOLD) X(gil_tick, HOLD)
// clang-format on

#define WIRE_LIBC_CALLS(X) WIRE_LOCKING_CALLS(X) WIRE_OBJECT_CALLS(X) WIRE_PLAIN_CALLS(X) WIRE_STREAM_CALLS(X)
#define WIRE_CALLS(X) WIRE_LIBC_CALLS(X) WIRE_OTHER_CALLS(X)

#define WIRE_CALL_ENUMERATOR(name, kind) WIRE_CALL_##name,
enum wire_call { WIRE_CALLS(WIRE_CALL_ENUMERATOR) WIRE_CALL_COUNT };

// A call site is a call in its low byte, and above it a hash of the return address and the stack pointer. A
// sum without a stack gets the last one that its thread sent from that call site. Never zero.
static inline enum wire_call wire_call_of(uint32_t call_site) { return (enum wire_call)(call_site & 0xff); }

// The same place, for another call.
static inline uint32_t wire_call_site_as(enum wire_call call, uint32_t call_site) {
    return (call_site & ~0xffU) | call;
}

// As a section of a sample. With a count of zero it only announces the stack of its call site.
struct wire_wait_sum {
    uint32_t call_site, count;
    uint64_t object; // The address of the lock or the like, or zero.
    union {
        uint64_t origin;   // The return address of the call that initialised it, or zero.
        uint64_t taken_at; // Of a hold: that of the call that took it, if that frame has left the stack.
    };
    uint64_t first_ns, last_ns;

    // Of a hold, the first is how long others waited. The last is zero, or for a GIL how long it was held
    // meanwhile.
    uint64_t elapsed_ns, off_cpu_ns, longest_ns;
};

// For the sum of two from one call site.
static inline uint64_t wire_longest_of_both(const struct wire_wait_sum *one,
                                            const struct wire_wait_sum *other) {
    enum wire_call call = wire_call_of(one->call_site);
    if (call == WIRE_CALL_gil_hold) return one->longest_ns + other->longest_ns;
    return one->longest_ns > other->longest_ns ? one->longest_ns : other->longest_ns;
}

struct wire_wait {
    struct wire_record record;
    struct wire_wait_sum sum;
};

struct wire_wait_head {
    uint64_t owner; // Unique in the run. Zero in a free slot.
    uint64_t process_id;
    int32_t tid;
    uint32_t version;    // Raised after each change...
    uint64_t changed_ns; // ...which had this time.

    // The wait that the thread is in; `call_site` is zero for none.
    uint32_t call_site;
    int32_t holder_tid; // Where the lock tells.
    uint64_t since_ns, object, origin;
};

enum { WIRE_WAIT_SLOTS = 4096, WIRE_WAIT_SUMS = 15 };

// Only its thread writes it. The last sum takes what could be neither kept nor sent.
struct wire_wait_slot {
    struct wire_wait_head head;
    struct wire_wait_sum sums[WIRE_WAIT_SUMS];
};

// A copy of a slot, cut after the sums that are in use.
struct wire_wait_state {
    struct wire_record record;
    struct wire_wait_slot slot;
};

struct wire_wait_table {
    _Atomic uint64_t claimed[WIRE_WAIT_SLOTS / 64];
    _Alignas(ARCH_PAGE_BYTES) struct wire_wait_slot slots[WIRE_WAIT_SLOTS];
};

// From ITT.
struct wire_lock_name {
    struct wire_record record;
    uint64_t object;
    char name[WIRE_MAX_NAME], type[48];
};

_Static_assert(sizeof(struct wire_wait_slot) == 1024 && WIRE_CALL_COUNT <= 256, "wire layout");

// The thread may do it at its end, and the runner after that.
static inline void wire_free_wait_slot(struct wire_wait_table *table, size_t index, uint64_t owner) {
    if (__atomic_compare_exchange_n(&table->slots[index].head.owner, &owner, 0, 0, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
        table->claimed[index / 64] &= ~(UINT64_C(1) << index % 64);
}

#endif
