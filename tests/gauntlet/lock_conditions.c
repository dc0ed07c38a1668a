// Both of libc's layouts of a condition variable work, and a cancelled waiter has its mutex back.
// expect: after_conditions
#include "burn.h"

#include <semaphore.h>

WORK(after_conditions)

#if defined __GLIBC__ && !defined STATIC
#define HAS_OLD_LAYOUT
#endif

static pthread_mutex_t mutex;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int is_set;

#ifdef HAS_OLD_LAYOUT
__asm__(".symver old_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver old_timedwait, pthread_cond_timedwait@GLIBC_2.2.5");
__asm__(".symver old_signal, pthread_cond_signal@GLIBC_2.2.5");
int old_wait(void **condition, pthread_mutex_t *mutex);
int old_timedwait(void **condition, pthread_mutex_t *mutex, const struct timespec *time);
int old_signal(void **condition);

static void *old_condition[8]; // The old layout is one pointer.

static void *set_old(void *unused) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
    is_set = 1;
    CHECK(old_signal(old_condition) == 0 && pthread_mutex_unlock(&mutex) == 0);
    return unused;
}
#endif

static void unlock(void *held) { CHECK(pthread_mutex_unlock(held) == 0); }

static void *wait_for_ever(void *unused) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
    pthread_cleanup_push(unlock, &mutex);
    while (!unused) pthread_cond_wait(&condition, &mutex);
    pthread_cleanup_pop(0);
    return unused;
}

// sem_wait is a cancellation point even where it need not wait, and a lock is none.
static void *take_when_cancelled(void *semaphore) {
    pthread_cancel(pthread_self());
    CHECK(pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0);
    is_set = 2;
    sem_wait(semaphore);
    return NULL;
}

int main(void) {
    pthread_mutexattr_t checking;
    CHECK(pthread_mutexattr_init(&checking) == 0);
    CHECK(pthread_mutexattr_settype(&checking, PTHREAD_MUTEX_ERRORCHECK) == 0);
    CHECK(pthread_mutex_init(&mutex, &checking) == 0 && pthread_mutex_lock(&mutex) == 0);
#ifdef HAS_OLD_LAYOUT
    CHECK(old_timedwait(old_condition, &mutex, &(struct timespec){1, 0}) == ETIMEDOUT);
    pthread_t setter = start_thread(set_old, NULL);
    while (!is_set) CHECK(old_wait(old_condition, &mutex) == 0);
    join_thread(setter);
    for (int word = 1; word < 8; word++) CHECK(!old_condition[word]);
#endif
    CHECK(pthread_cond_timedwait(&condition, &mutex, &(struct timespec){1, 0}) == ETIMEDOUT);
    unlock(&mutex);

    pthread_t waiter = start_thread(wait_for_ever, NULL);
    usleep(20000);
    CHECK(pthread_cancel(waiter) == 0 && join_thread(waiter) == PTHREAD_CANCELED);
    sem_t semaphore;
    CHECK(sem_init(&semaphore, 0, 1) == 0);
    CHECK(join_thread(start_thread(take_when_cancelled, &semaphore)) == PTHREAD_CANCELED && is_set == 2);
    after_conditions(NULL);
    say("ok");
}
