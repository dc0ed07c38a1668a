// One sample's reading of the JVM, through target.h alone. Any address that it comes across may be stale or
// no address at all, so memory outside the stack and the code cache is read only through the kernel.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_VISIT_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_VISIT_H

#include "common/bare/bytes.h"
#include "host.h"
#include "runtimes/java/companion/code_cache.h"
#include "runtimes/java/wire.h"

enum { REMEMBERED_SITE_BITS = 16, REMEMBERED_METHOD_BITS = 13, REMEMBERED_NAME_COUNT = 4096 };
enum { MAX_FROZEN_WORDS = 10 * 1024 };

// Offsets in a java.lang.Thread and in a String. Threads that race to fill them in write the same.
struct name_fields {
    _Atomic bool are_known;
    _Atomic int failures;
    uint32_t name, native_thread, text, coder;
};

// Likewise from a carrier to the frozen frames.
struct chunk_fields {
    _Atomic bool are_known;
    _Atomic int failures;
    struct chunk_offsets {
        uint32_t continuation;                               // In a Thread.
        uint32_t outer, newest;                              // In a Continuation.
        uint32_t older, size, top, bottom, arguments, words; // In a StackChunk.
    } offsets;
};

// What the runner has been told. Each is set only after the event is out, so that no other thread's sample
// can overtake it. All hashes include the process's id, which a fork and a new run change.
struct remembered {
    _Atomic uint64_t sites[1 << REMEMBERED_SITE_BITS];
    struct remembered_method {
        _Atomic uint64_t checked; // Which method, in which epoch.
        _Atomic uint64_t sent;    // A hash of its description.
    } methods[1 << REMEMBERED_METHOD_BITS];
    _Atomic uint64_t names[REMEMBERED_NAME_COUNT];

    // What the JVM's tables leave out. Each is zero until a sample has found it.
    _Atomic uintptr_t thread_key_offset, thread_entry_offset;
    _Atomic uintptr_t young_forwarding, old_forwarding;
    struct name_fields name_fields;
    struct chunk_fields chunk_fields;

    _Atomic uint32_t key_search_count; // Those that were skipped too.
};

struct visit {
    struct {
        struct wire_java_frozen header;
        uint64_t words[MAX_FROZEN_WORDS];
    } frozen; // First, since it is the sampler's result.

    const struct host *host; // Takes the events.
    const struct target_memory *memory;
    struct remembered *remembered;
    struct code_bounds code;
    struct range stack; // From the stack pointer on. Its end is zero unless it may be viewed.
    uint64_t process_id;
    uint64_t epoch; // Methods that were described in another may have been unloaded.
    int reads_left;
    bool gave_up; // Out of reads, or of room for events. The next sample carries on.

    // Too large for a signal stack.
    struct wire_java_thread thread;
    struct {
        struct wire_java_site header;
        struct wire_java_scope scopes[WIRE_JAVA_MAX_SCOPES];
    } site;
    struct {
        struct wire_java_method header;
        char rest[3 * WIRE_JAVA_MAX_TEXT + WIRE_JAVA_MAX_LINES + sizeof(uint64_t)];
    } method;
};

// A value that is known to be readable, and that the JVM may be changing. It uses the `visit` in scope.
#define VISIT_LOAD(type, address) TARGET_LOAD(visit->memory, type, address)

// These take any address. The second gives zero where it cannot be read.
bool visit_read(struct visit *visit, void *to, uintptr_t from, size_t size);
uintptr_t visit_pointer(struct visit *visit, uintptr_t from);

void visit_send(struct visit *visit, enum wire_java_kind kind, const void *bytes, size_t size);

#endif
