#include "handler/python.h"

#include "handler/python_frames.h"
#include "handler/python_objects.h"
#include "handler/runtime.h"

#include <sys/uio.h>

enum { WAIT_STEP_NS = 100 * 1000, WAIT_STEPS = 100 * 1000 };

static struct python python;
static _Atomic bool is_attached;
static _Atomic uint64_t last_greeting; // The child of a fork has to send its own.

// Counts of threads. The upper half is the pid, so the child of a fork disregards its parent's other threads.
static _Atomic uint64_t readers, pausers;

static uint32_t count_of(uint64_t counter) {
    return counter >> 32 == (uint32_t)self.pid ? (uint32_t)counter : 0;
}

static void count_up(_Atomic uint64_t *counter) {
    uint64_t seen = *counter;
    while (!atomic_compare_exchange_weak(counter, &seen, ((uint64_t)self.pid << 32) + count_of(seen) + 1)) {
    }
}

// A handler always ends, so the limit matters only in a child that we do not know to be one.
static void wait_for_readers(void) {
    for (int step = 0; step < WAIT_STEPS && count_of(readers) && !state_is_borrowed(); step++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
}

// Before that, the library may not even be relocated.
static bool is_running(void) {
    return python_word(python.types[PYTHON_CODE] + PYTHON_TYPE_FLAGS) & PYTHON_TYPE_READY;
}

// Finalisation frees the states of all other threads, even while they run native code.
static bool is_doomed(uintptr_t state) {
    uintptr_t survivor = python_word(python.finalizer);
    return survivor && survivor != state;
}

static bool copy_thread_state(uintptr_t *copy) {
    const struct python_layout *layout = python.layout;
    uintptr_t state = (uintptr_t)python.thread_state();
    size_t size = (layout->state.chunk ? layout->state.chunk : layout->state.thread) + sizeof(uintptr_t);
    if (!state || !python_word_is(state + layout->state.thread, (uintptr_t)__builtin_thread_pointer()))
        return false;

    // The kernel's copy is safe even if all of finalisation passes between the check and the read.
    struct iovec to = {copy, size}, from = {(void *)state, size};
    if (SYS(process_vm_readv, thread.tid, &to, 1, &from, 1, 0) != (long)size) {
        if (is_doomed(state)) return false;
        bytes_copy(copy, (const void *)state, size);
    }
    return !is_doomed(state);
}

// A fork of CPython may have the version but not the layout, and a seccomp filter may refuse the comparison.
static bool can_be_read(void) {
    return python.layout &&
           python_word_is(python.types[PYTHON_CODE] + PYTHON_TYPE_SIZE, python.layout->code.size);
}

static bool greet(bool is_supported) {
    uint64_t greeting = runtime_host.process_id() ^ is_supported;
    if (last_greeting == greeting) return true;
    struct wire_python_hello *hello = runtime_host.claim(RUNTIME_python, WIRE_PYTHON_HELLO, sizeof *hello);
    if (!hello) return false;
    *hello = (struct wire_python_hello){python.evaluator, is_supported ? python.layout->minor : 0};
    runtime_host.publish(hello);
    last_greeting = greeting;
    return true;
}

static size_t read_entries(const ucontext_t *context, struct wire_python_entry *entries, size_t room) {
    bool is_supported = can_be_read();
    if (!greet(is_supported) || !is_supported || !is_running()) return 0;
    uintptr_t state[PYTHON_STATE_BYTES / sizeof(uintptr_t)];
    return copy_thread_state(state) ? python_frames_walk(&python, (uintptr_t)state, context, entries, room)
                                    : 0;
}

static size_t sample(const ucontext_t *context, void *buffer, size_t room) {
    const size_t entry_size = sizeof(struct wire_python_entry);
    count_up(&readers);
    size_t count = !count_of(pausers) && is_attached ? read_entries(context, buffer, room / entry_size) : 0;
    readers--;
    return count * entry_size;
}

void python_attach(const struct python *found) {
    bytes_copy(&python, found, sizeof python);
    last_greeting = 0;
    is_attached = true;
    runtime_host.set_sampler(RUNTIME_python, sample);
}

void python_pause(void) {
    count_up(&pausers);
    wait_for_readers();
}

void python_detach(void) { is_attached = false; }

void python_resume(void) {
    if (count_of(pausers)) pausers--;
}

void python_before_unmapping(void) {
    if (count_of(readers) && python.layout && !python_word_is(python.finalizer, 0)) wait_for_readers();
}
