// One look at the JVM from the signal handler. Any address that it comes across may be stale or no address at
// all, so memory outside the stack and the code cache is read only through the kernel.
#ifndef TICKPROF_JAVA_VISIT_H
#define TICKPROF_JAVA_VISIT_H

#include "common/bare/bytes.h"
#include "java/code_cache.h"
#include "java/start.h"
#include "runtimes/java/wire.h"

struct visit {
    const struct java_host *host;
    uint64_t process_id;
    uint64_t era; // Methods that were described in another may have been unloaded.
    int reads_left;
    bool gave_up; // Out of reads, or of room for events. The next sample carries on.

    // Too large for a signal stack.
    struct {
        struct wire_java_site header;
        struct wire_java_scope scopes[WIRE_JAVA_MAX_SCOPES];
    } site;
    struct {
        struct wire_java_method header;
        char rest[3 * WIRE_JAVA_MAX_TEXT + WIRE_JAVA_MAX_LINES + sizeof(uint64_t)];
    } method;
};

static inline bool visit_read(struct visit *visit, void *to, uintptr_t from, size_t size) {
    if (code_cache_holds(from, size)) return bytes_copy(to, (const void *)from, size);
    if (visit->reads_left-- <= 0) visit->gave_up = true;
    return !visit->gave_up && visit->host->read(to, from, size);
}

// Zero where it cannot be read.
static inline uintptr_t visit_pointer(struct visit *visit, uintptr_t from) {
    uintptr_t pointer = 0;
    return from % sizeof pointer == 0 && visit_read(visit, &pointer, from, sizeof pointer) ? pointer : 0;
}

static inline void visit_send(struct visit *visit, enum wire_java_kind kind, const void *bytes, size_t size) {
    void *payload = visit->gave_up ? NULL : visit->host->runtime->claim(RUNTIME_java, kind, size);
    if (!payload) {
        visit->gave_up = true;
        return;
    }
    bytes_copy(payload, bytes, size);
    visit->host->runtime->publish(payload);
}

// These tell the runner of an address, unless it knows already or there is no such thing there.
void sites_describe(struct visit *visit, uintptr_t address);
void methods_describe(struct visit *visit, uintptr_t method);

#endif
