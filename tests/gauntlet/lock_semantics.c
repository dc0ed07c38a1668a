// Every kind of lock gives the answers that it gives alone, whether it is free or taken.
// expect: after_locks
#include "burn.h"

#include <threads.h>

WORK(after_locks)

#define SHOW(call) (errno = EXDEV, show(#call, (call)))

#ifdef __GLIBC__
#define SHOW_IN_GLIBC SHOW
#else
#define SHOW_IN_GLIBC(call) // musl lacks the function, or can hang in or after the call.
#endif

static void show(const char *call, int result) { printf("%s: %d, errno %d\n", call, result, errno); }

static const struct timespec past = {1, 0}, invalid = {1, -1};

static pthread_mutex_t *make_mutex(int type, int robustness, int protocol) {
    pthread_mutex_t *mutex = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    CHECK(mutex != MAP_FAILED && pthread_mutex_init(mutex, &attributes) == 0);
    return mutex;
}

static void *intrude(void *mutex) {
    SHOW(pthread_mutex_timedlock(mutex, &past));
    SHOW_IN_GLIBC(pthread_mutex_timedlock(mutex, &invalid));
    SHOW_IN_GLIBC(pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &past));
    return NULL;
}

static void *take(void *mutex) { return (void *)(long)pthread_mutex_lock(mutex); }

static void try_mutex(int type, int protocol) {
    pthread_mutex_t *mutex = make_mutex(type, PTHREAD_MUTEX_STALLED, protocol);
    SHOW_IN_GLIBC(pthread_mutex_clocklock(mutex, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_mutex_timedlock(mutex, &invalid));
    join_thread(start_thread(intrude, mutex));
    if (type != PTHREAD_MUTEX_NORMAL) SHOW(pthread_mutex_lock(mutex));
    SHOW(pthread_mutex_unlock(mutex));
    if (type != PTHREAD_MUTEX_NORMAL) SHOW(pthread_mutex_unlock(mutex));
}

static void outlive_owner(int repairs) {
    pthread_mutex_t *mutex = make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
    join_thread(start_thread(take, mutex));
    SHOW(pthread_mutex_lock(mutex));
    if (repairs) SHOW(pthread_mutex_consistent(mutex));
    SHOW(pthread_mutex_unlock(mutex));
    SHOW(pthread_mutex_lock(mutex));
    if (!repairs) SHOW((int)(long)join_thread(start_thread(take, mutex)));
}

static void share_with_child(void) {
    pthread_mutex_t *mutex = make_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_NONE);
    long *count = (long *)(mutex + 1);
    pid_t child = fork();
    for (int round = 0; round < 50000; round++) {
        CHECK(pthread_mutex_lock(mutex) == 0);
        ++*count;
        CHECK(pthread_mutex_unlock(mutex) == 0);
    }
    if (child == 0) _exit(0);
    CHECK(wait_for(child) == 0 && *count == 100000);
}

static void try_others(void) {
    pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
    SHOW_IN_GLIBC(pthread_rwlock_timedrdlock(&lock, &invalid));
    SHOW_IN_GLIBC(pthread_rwlock_clockwrlock(&lock, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_rwlock_wrlock(&lock));
    SHOW_IN_GLIBC(pthread_rwlock_wrlock(&lock));
    SHOW_IN_GLIBC(pthread_rwlock_rdlock(&lock));
    SHOW(pthread_rwlock_unlock(&lock));
    SHOW(pthread_rwlock_rdlock(&lock));
    SHOW(pthread_rwlock_timedwrlock(&lock, &past));
    mtx_t mutex;
    SHOW(mtx_init(&mutex, mtx_timed));
    SHOW(mtx_lock(&mutex));
    SHOW(mtx_timedlock(&mutex, &past));
}

int main(void) {
    share_with_child();
    try_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_PRIO_NONE);
    try_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_PRIO_NONE);
    try_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_PRIO_NONE);
    try_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_PRIO_INHERIT);
    outlive_owner(1);
    outlive_owner(0);
    try_others();
    after_locks(NULL);
    say("ok");
}
