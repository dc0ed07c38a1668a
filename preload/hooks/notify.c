// The calls that can ask for a callback in a new thread.
#include "hooks/hook.h"
#include "process/thread_life.h"
#include "signals/spare.h"

#include <aio.h>
#include <mqueue.h>
#include <netdb.h>

// libc starts the threads of SIGEV_THREAD by itself. Each distinct callback gets a stand-in that adopts the
// thread, so the program's value passes through untouched and nothing has to be freed.
typedef void notify_function(union sigval);

// clang-format off
#define EACH_STAND_IN(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
// clang-format on
enum { STAND_IN_COUNT = 16 };
static notify_function *_Atomic callbacks[STAND_IN_COUNT];

#define DEFINE_STAND_IN(index)                                                                               \
    static void stand_in_##index(union sigval value) {                                                       \
        thread_life_adopt();                                                                                 \
        notify_function *callback = callbacks[index];                                                        \
        callback(value);                                                                                     \
    }
EACH_STAND_IN(DEFINE_STAND_IN)

#define NAME_STAND_IN(index) stand_in_##index,
static notify_function *const stand_ins[STAND_IN_COUNT] = {EACH_STAND_IN(NAME_STAND_IN)};

// Returns `event` or `copy`.
static struct sigevent *with_stand_in(const struct sigevent *event, struct sigevent *copy) {
    redirect_every_symbol();
    if (!self.owns_signals || !event || event->sigev_notify != SIGEV_THREAD || !event->sigev_notify_function)
        return (struct sigevent *)event;
    *copy = *event;
    for (size_t index = 0; index < STAND_IN_COUNT; index++) {
        if (event->sigev_notify_function == stand_ins[index]) break;
        notify_function *found = NULL;
        if (atomic_compare_exchange_strong(&callbacks[index], &found, event->sigev_notify_function) ||
            found == event->sigev_notify_function) {
            copy->sigev_notify_function = stand_ins[index];
            break;
        }
    }
    return copy;
}

// Each of these calls may have made libc start its first thread.
static int after_helper_start(int result) {
    spare_retake_signal();
    return result;
}

HOOK int timer_create(clockid_t clock, struct sigevent *restrict event, timer_t *restrict timer) {
    struct sigevent copy;
    return after_helper_start(NEXT(timer_create)(clock, with_stand_in(event, &copy), timer));
}

HOOK int mq_notify(mqd_t queue, const struct sigevent *event) {
    struct sigevent copy;
    return after_helper_start(NEXT(mq_notify)(queue, with_stand_in(event, &copy)));
}

HOOK int getaddrinfo_a(int mode, struct gaicb *list[restrict], int count, struct sigevent *restrict event) {
    struct sigevent copy;
    return after_helper_start(NEXT(getaddrinfo_a)(mode, list, count, with_stand_in(event, &copy)));
}

// libc reads a request's event only when it is done, so the stand-in has to go into the request itself.
static struct aiocb *prepare_request(struct aiocb *request) {
    struct sigevent copy;
    if (request && with_stand_in(&request->aio_sigevent, &copy) == &copy)
        request->aio_sigevent.sigev_notify_function = copy.sigev_notify_function;
    return request;
}

HOOK int aio_read(struct aiocb *request) {
    return after_helper_start(NEXT(aio_read)(prepare_request(request)));
}

HOOK int aio_write(struct aiocb *request) {
    return after_helper_start(NEXT(aio_write)(prepare_request(request)));
}

HOOK int aio_fsync(int operation, struct aiocb *request) {
    return after_helper_start(NEXT(aio_fsync)(operation, prepare_request(request)));
}

HOOK int lio_listio(int mode, struct aiocb *const list[restrict], int count,
                    struct sigevent *restrict event) {
    for (int index = 0; index < count; index++) prepare_request(list[index]);
    struct sigevent copy;
    return after_helper_start(
        NEXT(lio_listio)(mode, list, count, mode == LIO_NOWAIT ? with_stand_in(event, &copy) : event));
}
