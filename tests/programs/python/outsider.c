// A library for ctypes that runs the preload's Python sampler on another process: a frozen copy of the
// caller.
#include "runtimes/python/wire.h"
#include "tests/programs/python/stub_host.h"

#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>

enum { MAX_ENTRIES = 256 };

static pid_t frozen;
static struct target_thread frozen_thread;
static struct wire_python_entry from_inside[MAX_ENTRIES];
static size_t size_from_inside;

static enum target_result copy(const struct target_memory *memory, void *to, uintptr_t from, size_t size) {
    (void)memory;
    struct iovec local = {to, size}, remote = {(void *)from, size};
    return process_vm_readv(frozen, &local, 1, &remote, 1, 0) == (ssize_t)size ? TARGET_OK
                                                                               : TARGET_UNREADABLE;
}

static enum target_result compare(const struct target_memory *memory, uintptr_t address, uint32_t value) {
    uint32_t found = 0;
    enum target_result result = copy(memory, &found, address, sizeof found);
    return result == TARGET_OK && found != value ? TARGET_DIFFERS : result;
}

static const void *fetch(const struct target_memory *memory, uintptr_t address, size_t size) {
    static uint64_t words[1 << 16];
    static size_t used;
    char *room = (char *)(words + used) + address % sizeof *words;
    used += size / sizeof *words + 2;
    if (used > COUNT_OF(words)) _exit(1);
    copy(memory, room, address, size);
    return room;
}

// Samples the caller, and leaves a child in the same state. Returns the number of entries.
int freeze(void) {
    stub_host_start();
    frozen_thread = stub_host_thread((uintptr_t)__builtin_frame_address(0));
    size_from_inside = stub_host_sampler(&frozen_thread, from_inside, sizeof from_inside);
    frozen = fork();
    if (frozen < 0) _exit(1);
    while (!frozen) pause();
    return (int)(size_from_inside / sizeof *from_inside);
}

// Samples that child from here, and ends it. Returns whether the two samples are the same.
int thaw(void) {
    static const struct target_memory memory = {copy, compare, fetch};
    static struct wire_python_entry from_outside[MAX_ENTRIES];
    frozen_thread.memory = &memory;
    size_t size = stub_host_sampler(&frozen_thread, from_outside, sizeof from_outside);
    kill(frozen, SIGKILL);
    waitpid(frozen, NULL, 0);
    return size == size_from_inside && memcmp(from_outside, from_inside, size) == 0;
}
