// The hooks that only time a call: sleeps, joins, semaphores, barriers, I/O, polling and children.
#include "companions/waits/forward.h"
#include "companions/waits/runtime_locks.h"
#include "companions/waits/wait.h"

#include <stdio.h>

enum {
    TRAITS_OF_BARRIER = 0,
    TRAITS_OF_JOIN = 0,
    TRAITS_OF_SLEEP = 0,
    TRAITS_OF_SEMAPHORE = WAIT_MAY_WORK,
    TRAITS_OF_IO = WAIT_MAY_WORK,
    TRAITS_OF_POLL = WAIT_MAY_WORK,
    TRAITS_OF_CHILD = WAIT_MAY_WORK,
    TRAITS_OF_SIGNAL = WAIT_MAY_WORK,
};

enum { USUAL_LINE_SIZE = 256 };

static void identify_semaphore(struct wait *wait, const void *caller) {
    runtime_locks_identify(wait, &(struct host_wait){.semaphore = wait->object, .caller = (uintptr_t)caller});
}

#define TIMED_HOOK(name, kind, waited_on, cannot_wait)                                                       \
    HOOK_AS(name, ANY_PARAMETERS) {                                                                          \
        if (cannot_wait) return NEXT(name)(ANY_ARGUMENTS);                                                   \
        struct wait wait = {.call_site = WAIT_CALL_SITE(WIRE_CALL_##name),                                   \
                            .traits = TRAITS_OF_##kind,                                                      \
                            .object = (uintptr_t)(waited_on)};                                               \
        if (wait.object && WIRE_CALL_##name != WIRE_CALL_pthread_barrier_wait)                               \
            identify_semaphore(&wait, __builtin_return_address(0));                                          \
        wait_begin(&wait);                                                                                   \
        long result = NEXT(name)(ANY_ARGUMENTS);                                                             \
        wait_end(&wait);                                                                                     \
        return result;                                                                                       \
    }

#define OBJECT_HOOK(name, kind) TIMED_HOOK(name, kind, a, false)
#define PLAIN_HOOK(name, kind) TIMED_HOOK(name, kind, 0, false)

WIRE_OBJECT_CALLS(OBJECT_HOOK)
WIRE_PLAIN_CALLS(PLAIN_HOOK)

// stdio reads and writes without passing through those hooks. Most of its calls only touch its buffer, and
// would take twice as long if they were timed.
static bool can_read(long stream, long size) {
    const FILE *file = (const FILE *)stream;
    return !size || file->_IO_read_end - file->_IO_read_ptr >= size;
}

static bool can_write(long stream, long size) {
    const FILE *file = (const FILE *)stream;
    return !size || file->_IO_write_end - file->_IO_write_ptr >= size;
}

TIMED_HOOK(fgetc, IO, 0, can_read(a, 1))
TIMED_HOOK(getc, IO, 0, can_read(a, 1))
TIMED_HOOK(getchar, IO, 0, can_read((long)stdin, 1))
TIMED_HOOK(fgets, IO, 0, (int)b <= 1 || can_read(c, USUAL_LINE_SIZE))
TIMED_HOOK(__fgets_chk, IO, 0, (int)c <= 1 || can_read(d, USUAL_LINE_SIZE))
TIMED_HOOK(getline, IO, 0, !a || !b || can_read(c, USUAL_LINE_SIZE))
TIMED_HOOK(getdelim, IO, 0, !a || !b || can_read(d, USUAL_LINE_SIZE))
TIMED_HOOK(__getdelim, IO, 0, !a || !b || can_read(d, USUAL_LINE_SIZE))
TIMED_HOOK(fread, IO, 0, can_read(d, (long)((size_t)b *(size_t)c)))
TIMED_HOOK(__fread_chk, IO, 0, can_read(e, (long)((size_t)c *(size_t)d)))
TIMED_HOOK(fwrite, IO, 0, can_write(d, (long)((size_t)b *(size_t)c)))
