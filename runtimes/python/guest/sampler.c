#include "runtimes/python/guest/sampler.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "runtimes/python/guest/code.h"
#include "runtimes/python/guest/frames.h"
#include "runtimes/python/guest/objects.h"
#include "runtimes/python/guest/thread_name.h"

#include <time.h>

enum { WAIT_STEP_NS = 100 * 1000, WAIT_STEPS = 100 * 1000, MAX_LINKS = 1024, ALLOCATIONS_PER_NAME = 64 };

static struct python python;
static _Atomic bool is_attached;
static _Atomic bool has_been_read;      // So it is running, and its layout is right.
static _Atomic uint64_t last_hello_key; // The child of a fork has to send its own.

// Counts of threads. The upper half is the pid, so the child of a fork disregards its parent's other threads.
static _Atomic uint64_t readers, pausers;

static uint32_t count_of(uint64_t counter) {
    return (uint32_t)counter && counter >> 32 == (uint32_t)python.host->pid() ? (uint32_t)counter : 0;
}

static void count_up(_Atomic uint64_t *counter) {
    uint64_t seen = *counter, pid = (uint64_t)python.host->pid();
    while (!atomic_compare_exchange_weak(counter, &seen, (pid << 32) + count_of(seen) + 1)) {
    }
}

// A handler always ends, so the limit matters only in a child that we do not know to be one.
static void wait_for_readers(void) {
    for (int step = 0; step < WAIT_STEPS && count_of(readers) && !python.host->is_borrowed(); step++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
}

// Before that, the library may not even be relocated.
static bool is_running(const struct target_memory *memory) {
    return python_word(memory, python.types[PYTHON_CODE] + python.layout.type.flags) & PYTHON_TYPE_READY;
}

// A fork of CPython may have the version but not the layout, and a seccomp filter may refuse the comparison.
static bool can_be_read(const struct target_memory *memory) {
    return python.layout.minor &&
           python_word_is(memory, python.types[PYTHON_CODE] + python.layout.type.instance_size,
                          python.layout.code.size);
}

static bool send_hello_once(bool is_supported) {
    uint64_t hello_key = python.host->process_id() ^ is_supported;
    if (last_hello_key == hello_key) return true;
    struct wire_python_hello *hello =
        python.host->claim_payload(RUNTIME_python, WIRE_PYTHON_HELLO, sizeof *hello);
    if (!hello) return false;
    *hello = (struct wire_python_hello){python.evaluator, is_supported ? python.layout.minor : 0};
    python.host->publish_payload(hello);
    last_hello_key = hello_key;
    return true;
}

// From the start of finalisation only one thread has frames. The others keep out of the library, which may be
// about to be unloaded where no hook sees it.
static bool is_shut_out(const struct target_memory *memory, uintptr_t handle) {
    uintptr_t survivor;
    if (python_word_is(memory, python.finalizer, 0)) return false;
    enum target_result result = memory->copy(memory, &survivor, python.finalizer, sizeof survivor);
    if (result != TARGET_OK) return result != TARGET_REFUSED;
    return !python_word_is(memory, survivor + python.layout.state.thread, handle);
}

// A thread has a state in each interpreter that it has entered. Returns the one in the main interpreter,
// which is the last in their list, or zero. Other threads change these lists, so the kernel reads them.
static uintptr_t find_main_state(const struct target_memory *memory, uintptr_t *interpreter,
                                 uintptr_t handle) {
    const struct python_layout *layout = &python.layout;
    int links = 0;
    for (uintptr_t next = *interpreter; next && links < MAX_LINKS; links++) {
        *interpreter = next;
        next = python_copy_word(memory, next + layout->interpreter.next);
    }
    if (!python_word_is(memory, *interpreter + layout->interpreter.id, 0)) return 0;
    uintptr_t state = python_copy_word(memory, *interpreter + layout->interpreter.states);
    for (; state && links < MAX_LINKS; links++, state = python_copy_word(memory, state + layout->state.next))
        if (python_word_is(memory, state + layout->state.thread, handle)) return state;
    return 0;
}

// Looking the name up takes a dozen system calls, so of a series of allocations only a few do it.
static bool is_name_due(const struct target_thread *thread) {
    static _Atomic int last_tid;
    static _Atomic unsigned skipped;
    if (!thread->is_allocating) return true;
    int tid = python.host->tid();
    return atomic_exchange(&last_tid, tid) != tid || ++skipped % ALLOCATIONS_PER_NAME == 0;
}

static size_t read_thread(const struct target_thread *thread, uintptr_t handle, uintptr_t state,
                          struct wire_python_entry *entries, size_t room) {
    const struct target_memory *memory = thread->memory;
    uintptr_t interpreter = python_copy_word(memory, state + python.layout.state.interpreter);
    bool is_in_subinterpreter =
        interpreter && python.layout.interpreter.states &&
        memory->compare(memory, interpreter + python.layout.interpreter.id, 0) != TARGET_OK;
    uintptr_t main_state = is_in_subinterpreter ? find_main_state(memory, &interpreter, handle) : 0;

    size_t named = interpreter && room > 2 * PYTHON_THREAD_NAME_ENTRIES && is_name_due(thread)
                       ? python_thread_name_write(&python, memory, interpreter, handle, entries)
                       : 0;
    size_t count = named + python_frames_walk(&python, thread, state, entries + named, room - named);
    if (main_state && count < room && (count == named || entries[count - 1].type != WIRE_PYTHON_CUT))
        count += python_frames_walk(&python, thread, main_state, entries + count, room - count);
    return count > named ? count : 0; // A name alone would keep another runtime from describing the thread.
}

static size_t read_entries(const struct target_thread *thread, struct wire_python_entry *entries,
                           size_t room) {
    const struct target_memory *memory = thread->memory;
    bool is_supported = can_be_read(memory);
    if (!send_hello_once(is_supported) || !is_supported) return 0;
    uintptr_t handle = python.host->thread_handle();
    if (!handle || is_shut_out(memory, handle) || !is_running(memory)) return 0;
    uintptr_t state = python_thread_local_read(&python.thread_state, memory, handle);
    if (!state || !python_word_is(memory, state + python.layout.state.thread, handle)) return 0;
    if (!has_been_read) has_been_read = true;
    return read_thread(thread, handle, state, entries, room);
}

static size_t sample(const struct target_thread *thread, void *buffer, size_t room) {
    const size_t entry_size = sizeof(struct wire_python_entry);
    count_up(&readers);
    size_t count = !count_of(pausers) && is_attached ? read_entries(thread, buffer, room / entry_size) : 0;
    readers--;
    return count * entry_size;
}

// Once finalisation has begun, any state may be gone.
static uintptr_t read_place(const struct target_memory *memory) {
    if (python.thread_state.access != PYTHON_TLS_CALL || python_word(memory, python.finalizer)) return 0;
    uintptr_t state = (uintptr_t)python.thread_state.function();
    bool is_own =
        state && python_word(memory, state + python.layout.state.thread) == python.host->thread_handle();
    return is_own ? python_frames_place(&python, state) : 0;
}

uintptr_t python_find_place(void) {
    count_up(&readers);
    uintptr_t place =
        !count_of(pausers) && is_attached && has_been_read ? read_place(python.host->memory) : 0;
    readers--;
    return place;
}

void python_attach(const struct python *found) {
    if (python.host) python_code_forget_sent();
    bytes_copy(&python, found, sizeof python);
    last_hello_key = 0;
    has_been_read = false;
    is_attached = true;
    found->host->set_sampler(RUNTIME_python, sample);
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
    if (count_of(readers) && python.layout.minor && !python_word_is(python.host->memory, python.finalizer, 0))
        wait_for_readers();
}
