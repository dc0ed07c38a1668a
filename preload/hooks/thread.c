// The ways to start and name a thread.
#include "handler/thread_name.h"
#include "hooks/hook.h"
#include "process/thread_life.h"

#include <threads.h>

// The routines are called last, so the compiler jumps to them and no frame of ours stays on the stack.
static void *begin_posix_thread(void *pointer) {
    const struct thread_plan *plan = pointer;
    void *(*routine)(void *) = plan->routine.posix, *argument = plan->argument;
    thread_life_begin(plan);
    return routine(argument);
}

static int begin_c11_thread(void *pointer) {
    const struct thread_plan *plan = pointer;
    int (*routine)(void *) = plan->routine.c11;
    void *argument = plan->argument;
    thread_life_begin(plan);
    return routine(argument);
}

HOOK int pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                        void *argument) {
    struct thread_plan *plan = thread_life_plan(attributes);
    if (!plan) return NEXT(pthread_create)(handle, attributes, routine, argument);
    plan->routine.posix = routine;
    plan->argument = argument;
    int error = NEXT(pthread_create)(handle, attributes, begin_posix_thread, plan);
    if (error) thread_life_cancel_plan(plan);
    return error;
}

HOOK int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    struct thread_plan *plan = thread_life_plan(NULL);
    if (!plan) return NEXT(thrd_create)(handle, routine, argument);
    plan->routine.c11 = routine;
    plan->argument = argument;
    int result = NEXT(thrd_create)(handle, begin_c11_thread, plan);
    if (result != thrd_success) thread_life_cancel_plan(plan);
    return result;
}

HOOK int pthread_setname_np(pthread_t handle, const char *name) {
    int error = NEXT(pthread_setname_np)(handle, name);
    if (!error) thread_name_on_rename(thread_life_tid_of(handle), name);
    return error;
}
