#include "runtimes/java/companion/visit.h"

static void report_refusal(const struct visit *visit) {
    static _Atomic uint64_t reported_for;
    if (atomic_exchange(&reported_for, visit->process_id) != visit->process_id)
        host_report(visit->host, RUNTIME_java, WIRE_JAVA_UNREADABLE);
}

bool visit_read(struct visit *visit, void *to, uintptr_t from, size_t size) {
    const struct target_memory *memory = visit->memory;
    if (code_cache_holds(memory, from, size)) return bytes_copy(to, target_view(memory, from, size), size);
    if (visit->reads_left-- <= 0) visit->gave_up = true;
    if (visit->gave_up) return false;
    enum target_result result = memory->copy(memory, to, from, size);
    if (result == TARGET_REFUSED) report_refusal(visit);
    return result == TARGET_OK;
}

uintptr_t visit_pointer(struct visit *visit, uintptr_t from) {
    uintptr_t pointer = 0;
    return from % sizeof pointer == 0 && visit_read(visit, &pointer, from, sizeof pointer) ? pointer : 0;
}

void visit_send(struct visit *visit, enum wire_java_kind kind, const void *bytes, size_t size) {
    void *payload = visit->gave_up ? NULL : visit->host->claim_payload(RUNTIME_java, kind, size);
    if (!payload) {
        visit->gave_up = true;
        return;
    }
    bytes_copy(payload, bytes, size);
    visit->host->publish_payload(payload);
}
