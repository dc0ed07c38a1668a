// A signal handler that waits may interrupt any of this. That can cost a sum some time, but nothing here is a
// pointer.
#include "companions/waits/sums.h"

#include "common/bare/bytes.h"

enum {
    OVERFLOW_SUM = WIRE_WAIT_SUMS - 1,
    ANNOUNCEMENT_BURST = 32, // And then one an interval.

    THREADS_PER_INTERVAL = 32, // With more, each thread sends less often.
    RETRY_NS = 100 * 1000 * 1000,
};

const struct host *host;
static uint64_t interval_ns;

static _Atomic unsigned thread_count;

static _Thread_local struct {
    uint64_t owner; // Of the slot at `index`; zero for none.
    uint64_t next_try_ns;
    uint64_t burst_spent_until_ns;
    uint16_t index;
    uint16_t known_call_sites[32];
} own;

void sums_start(const struct host *given) {
    host = given;
    interval_ns = (uint64_t)host->settings->tick_ns * host->settings->interval_ticks;
}

static bool is_sampled_thread(void) { return host->tid() > 0 && host->is_sampled() && !host->is_borrowed(); }

static int claim_index(struct wire_wait_table *table) {
    for (size_t word = 0; word < COUNT_OF(table->claimed); word++) {
        for (uint64_t claimed = table->claimed[word]; ~claimed;) {
            uint64_t bit = ~claimed & (claimed + 1);
            claimed = atomic_fetch_or(&table->claimed[word], bit);
            if (!(claimed & bit)) return (int)word * 64 + __builtin_ctzll(bit);
        }
    }
    return -1;
}

__attribute__((noinline)) static struct wire_wait_slot *take_slot(struct wire_wait_table *table) {
    if (own.next_try_ns == UINT64_MAX || !is_sampled_thread() || host->now_ns() < own.next_try_ns)
        return NULL;
    int index = claim_index(table);
    if (index < 0) {
        if (!own.next_try_ns) host->send_gap(WIRE_GAP_TOO_MANY_WAITERS);
        own.next_try_ns = host->now_ns() + RETRY_NS;
        return NULL;
    }
    struct wire_wait_slot *slot = &table->slots[index];
    thread_count += !own.owner;
    own.index = (uint16_t)index;
    own.owner = host->new_id();
    slot->head = (struct wire_wait_head){
        .process_id = host->process_id(), .tid = host->tid(), .changed_ns = host->now_ns()};
    for (size_t each = 0; each < WIRE_WAIT_SUMS; each++) slot->sums[each].count = 0;
    __atomic_store_n(&slot->head.owner, own.owner, __ATOMIC_RELEASE);
    return slot;
}

static struct wire_wait_slot *held_slot(struct wire_wait_table *table) {
    return own.owner && table->slots[own.index].head.owner == own.owner ? &table->slots[own.index] : NULL;
}

struct wire_wait_slot *sums_slot(void) {
    struct wire_wait_table *table = host ? *host->wait_table : NULL;
    struct wire_wait_slot *slot = table ? held_slot(table) : NULL;
    return slot || !table ? slot : take_slot(table);
}

void sums_commit(struct wire_wait_slot *slot, uint64_t now_ns) {
    slot->head.changed_ns = now_ns;
    __atomic_store_n(&slot->head.version, slot->head.version + 1, __ATOMIC_RELEASE);
}

static uint64_t quantum_ns(void) { return interval_ns * (1 + thread_count / THREADS_PER_INTERVAL); }

static uint16_t *known_call_site(uint32_t call_site) {
    return &own.known_call_sites[(call_site >> 8) % COUNT_OF(own.known_call_sites)];
}

static bool send_with_stack(const struct wire_wait_sum *sum) {
    if (!host->send_sample(WIRE_METRIC_wait, (int64_t)sum->off_cpu_ns, sum, sizeof *sum)) return false;
    *known_call_site(sum->call_site) = (uint16_t)(sum->call_site >> 16);
    return true;
}

// Different stacks can share a call site, so a known one is announced again while half of the burst is left.
void sums_announce(uint32_t call_site, uint64_t taken_at, uint64_t now_ns) {
    uint64_t burst =
                 *known_call_site(call_site) == call_site >> 16 ? ANNOUNCEMENT_BURST / 2 : ANNOUNCEMENT_BURST,
             quantum = quantum_ns();
    if (own.burst_spent_until_ns > now_ns + burst * quantum) return;
    own.burst_spent_until_ns =
        (own.burst_spent_until_ns > now_ns ? own.burst_spent_until_ns : now_ns) + quantum;
    send_with_stack(&(struct wire_wait_sum){.call_site = call_site, .taken_at = taken_at});
}

bool sums_send_bare(const struct wire_wait_sum *sum) {
    struct wire_wait *event = host->claim_detail(WIRE_WAIT, sizeof *event);
    if (!event) return false;
    event->sum = *sum;
    host->publish(&event->record);
    return true;
}

// Where all are in use, the one that has rested longest makes room.
static struct wire_wait_sum *sum_for(struct wire_wait_slot *slot, const struct wire_wait_sum *wait) {
    struct wire_wait_sum *spare = slot->sums;
    for (struct wire_wait_sum *sum = slot->sums; sum < slot->sums + OVERFLOW_SUM; sum++) {
        if (sum->count && sum->call_site == wait->call_site && sum->object == wait->object) return sum;
        if (spare->count && (!sum->count || sum->last_ns < spare->last_ns)) spare = sum;
    }
    if (spare->count && !sums_send_bare(spare)) return NULL;
    spare->count = 0;
    return spare;
}

static void add_to(struct wire_wait_sum *sum, const struct wire_wait_sum *wait) {
    if (!sum->count) {
        *sum = *wait;
        return;
    }
    sum->last_ns = wait->last_ns;
    sum->elapsed_ns += wait->elapsed_ns;
    sum->off_cpu_ns += wait->off_cpu_ns;
    sum->longest_ns = wire_longest_of_both(sum, wait);
    sum->count++;
}

// clang-format off
enum kind {
    KIND_MUTEX, KIND_SPIN_LOCK, KIND_RWLOCK, KIND_CONDITION, KIND_BARRIER, KIND_SEMAPHORE, KIND_JOIN, KIND_SLEEP,
    KIND_IO, KIND_POLL, KIND_CHILD, KIND_SIGNAL, KIND_FUTEX, KIND_FUTEX_LOCK, KIND_ITT_LOCK, KIND_HOLD, KIND_MIXED,
    KIND_RUNTIME_LOCK,
};
// clang-format on

static bool is_hold(enum wire_call call) {
#define CALL_IS_HOLD(name, kind) KIND_##kind == KIND_HOLD,
    static const bool holds[] = {WIRE_CALLS(CALL_IS_HOLD)};
    return holds[call];
}

// The wait that takes a sum over its mark gives it its stack, which so is picked in proportion to time. The
// mark varies, lest a rhythm of the program's always pick the same.
void sums_add(struct wire_wait_slot *slot, const struct wire_wait_sum *wait) {
    uint64_t quantum = quantum_ns();
    if (wait->elapsed_ns >= quantum && (send_with_stack(wait) || sums_send_bare(wait))) return;
    struct wire_wait_sum *sum = sum_for(slot, wait);
    if (sum) {
        add_to(sum, wait);
        uint64_t mark_ns = quantum / 2 + wire_hash(0, &sum->first_ns, sizeof sum->first_ns) % quantum;
        if (sum->elapsed_ns >= mark_ns && send_with_stack(sum)) sum->count = 0;
    } else if (!is_hold(wire_call_of(wait->call_site))) {
        struct wire_wait_sum mixed = *wait;
        mixed.call_site = WIRE_CALL_other_waits;
        mixed.object = mixed.origin = 0;
        add_to(&slot->sums[OVERFLOW_SUM], &mixed);
    }
}

// Without room for the event, the runner takes the slot as it lies.
void sums_on_thread_end(void) {
    struct wire_wait_table *table = *host->wait_table;
    struct wire_wait_slot *slot = table ? held_slot(table) : NULL;
    uint64_t owner = own.owner;
    own.owner = 0;
    own.next_try_ns = UINT64_MAX;
    thread_count -= owner != 0;
    if (!slot) return;
    size_t used = WIRE_WAIT_SUMS;
    while (used && !slot->sums[used - 1].count) used--;
    size_t size = sizeof slot->head + used * sizeof *slot->sums;
    struct wire_wait_state *state = host->claim_detail(WIRE_WAIT_STATE, sizeof state->record + size);
    if (!state) return;
    bytes_copy(&state->slot, slot, size);
    state->slot.head.owner = 0;
    host->publish(&state->record);
    wire_free_wait_slot(table, own.index, owner);
}

void sums_on_fork_in_child(void) {
    own.owner = own.next_try_ns = own.burst_spent_until_ns = 0;
    for (size_t index = 0; index < COUNT_OF(own.known_call_sites); index++) own.known_call_sites[index] = 0;
    thread_count = 0;
}
