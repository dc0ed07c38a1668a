#include "runtimes/node/guest/sampler.h"

#include "common/arch/cpu.h"
#include "common/bare/bytes.h"
#include "common/bare/sys.h"
#include "runtimes/node/guest/arch/prologue.h"

#include <time.h>

// A full batch fills one group of the pool.
enum { BATCH_SIZE = WIRE_UNITS_PER_GROUP * WIRE_EVENT_UNIT - sizeof(struct wire_runtime) };

const struct host *node_host;

// Adding and sending have a lock each, so that a handler can send while its own thread is adding.
static atomic_flag adding, sending;
static char batch[BATCH_SIZE];
static _Atomic size_t filled;
static size_t sent;   // Guarded by `sending`, as is the next.
static bool has_lost; // And the runner has yet to hear of it.

static void lock(atomic_flag *flag) {
    while (atomic_flag_test_and_set(flag)) SYS(nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
}

bool node_send(enum wire_node_kind kind, const void *payload, size_t size) {
    void *room = node_host->claim_payload(RUNTIME_node, kind, size);
    if (!room) return false;
    bytes_copy(room, payload, size);
    node_host->publish_payload(room);
    return true;
}

// What finds no room stays for the next try.
static void send_rest(void) {
    size_t end = filled;
    if (has_lost) has_lost = !node_send(WIRE_NODE_LOST, NULL, 0);
    if (sent < end && node_send(WIRE_NODE_CODE, batch + sent, end - sent)) sent = end;
}

static void empty_batch(void) {
    lock(&sending);
    send_rest();
    has_lost |= sent < filled;
    filled = sent = 0;
    atomic_flag_clear(&sending);
}

void node_batch_hold(void) { lock(&adding); }

void node_batch_release(void) { atomic_flag_clear(&adding); }

void node_batch_add(const struct wire_node_report *report, const void *tail) {
    size_t size = sizeof *report + wire_padded(report->tail_size);
    if (filled + size > sizeof batch) empty_batch();
    bytes_copy(bytes_copy(batch + filled, report, sizeof *report), tail, report->tail_size);
    atomic_store_explicit(&filled, filled + size, memory_order_release);
}

void node_batch_send(void) {
    if (atomic_flag_test_and_set(&sending)) return;
    send_rest();
    atomic_flag_clear(&sending);
}

// The runner cannot read generated code.
static enum wire_node_leaf state_of_leaf(const struct target_thread *thread) {
    const struct target_memory *memory = thread->memory;
    uint8_t bytes[2 * PROLOGUE_REACH] = {0};
    uintptr_t pc = thread->registers[ARCH_REGISTER_PC];
    size_t before = pc % ARCH_PAGE_BYTES < PROLOGUE_REACH ? pc % ARCH_PAGE_BYTES : PROLOGUE_REACH;
    bool is_read = memory->copy(memory, bytes + PROLOGUE_REACH - before, pc - before,
                                before + PROLOGUE_REACH) == TARGET_OK;
    return is_read ? prologue_state(bytes) : WIRE_NODE_LEAF_OTHER;
}

size_t node_sample(const struct target_thread *thread, void *buffer, size_t room) {
    node_batch_send();
    uint64_t leaf = state_of_leaf(thread);
    if (leaf == WIRE_NODE_LEAF_OTHER || room < sizeof leaf) return 0;
    *(uint64_t *)buffer = leaf;
    return sizeof leaf;
}
