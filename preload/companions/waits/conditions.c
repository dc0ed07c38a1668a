// The hooks of condition variables.
#include "companions/waits/contention.h"
#include "companions/waits/forward.h"
#include "companions/waits/runtime_locks.h"
#include "companions/waits/wait.h"

// It releases its mutex too.
static long wait_for_condition(enum forward next, uint32_t call_site, const struct host_wait *call, long c,
                               long d) {
    if (contention_has_waiters(call->mutex)) {
        struct wire_wait_sum blame =
            wait_take_blame(wire_call_site_as(WIRE_CALL_condition_wait, call_site), call->mutex, 0);
        wait_record_blame(&blame);
    }
    struct wait wait = {.call_site = call_site, .object = call->condition};
    const struct host_lock_finder *finder = runtime_locks_identify(&wait, call);
    if (finder)
        runtime_locks_begin_wait(&wait, call);
    else
        wait_begin(&wait);
    long result =
        ((any_function *)forward_functions[next])((long)call->condition, (long)call->mutex, c, d, 0, 0);
    if (finder)
        runtime_locks_end_wait(&wait, call, finder);
    else
        wait_end(&wait);
    return result;
}

#define CONDITION_HOOK(name, call, is_timed)                                                                 \
    HOOK_AS(name, long condition, long mutex, long c, long d) {                                              \
        const struct host_wait arguments = {.condition = (uintptr_t)condition,                               \
                                            .mutex = (uintptr_t)mutex,                                       \
                                            .caller = (uintptr_t)__builtin_return_address(0),                \
                                            .has_deadline = (is_timed)};                                     \
        return wait_for_condition(FORWARD_##name, WAIT_CALL_SITE(WIRE_CALL_##call), &arguments, c, d);       \
    }

CONDITION_HOOK(pthread_cond_wait, pthread_cond_wait, false)
CONDITION_HOOK(pthread_cond_timedwait, pthread_cond_timedwait, true)
CONDITION_HOOK(pthread_cond_clockwait, pthread_cond_clockwait, true)
CONDITION_HOOK(cnd_wait, cnd_wait, false)
CONDITION_HOOK(cnd_timedwait, cnd_timedwait, true)

// libc has two layouts of a condition variable, and a program's symbol version says which it uses.
CONDITION_HOOK(old_cond_wait, pthread_cond_wait, false)
CONDITION_HOOK(old_cond_timedwait, pthread_cond_timedwait, true)

// The blame is taken while the waiter is still there, and recorded once that is on its way.
HOOK_AS(pthread_cond_signal, long condition) {
    long (*next)(long) = (long (*)(long))forward_functions[FORWARD_pthread_cond_signal];
    uintptr_t released =
        runtime_locks_on_signal((uintptr_t)condition, (uintptr_t)__builtin_return_address(0));
    if (!released) return next(condition);
    struct wire_wait_sum blame = wait_take_blame(WAIT_CALL_SITE(WIRE_CALL_lock_release), released, 0);
    long result = next(condition);
    wait_record_blame(&blame);
    return result;
}
