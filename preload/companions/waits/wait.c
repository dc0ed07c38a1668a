#include "companions/waits/wait.h"

#include "companions/waits/contention.h"
#include "companions/waits/gil_holders.h"
#include "companions/waits/origins.h"
#include "companions/waits/sums.h"

enum {
    SHORTEST_BLOCK_NS = 1000, // No thread sleeps and wakes in less.

    // A function that has not blocked so often in a row is checked only after long calls, and now and then.
    UNBLOCKED_CALLS = 8,
    LONG_CALL_NS = 30000,
    CALLS_PER_CHECK = 64,

    FRESH_READING_NS =
        250000, // Bounds what such a function can be charged with of earlier, unobserved waits.
    NEARBY_FRAMES = 64 * 1024,
};

static _Thread_local struct {
    uint64_t read_ns, cpu_ns; // The last reading of the thread's clock.
    uint64_t times_blocked;
    uint64_t ended_ns; // Of the last wait.
    uintptr_t frame;   // Of the wait in the slot's head.
    unsigned forks;
    struct wait of_itt;
    uint8_t unblocked_calls[WIRE_CALL_COUNT];
} own;

static uint64_t excess(uint64_t amount, uint64_t over) { return amount > over ? amount - over : 0; }

// The clock takes a system call, so it is read only afterwards: a call was off the CPU for at most the time
// that the thread has lost since the last reading.
static uint64_t lost_ns(uint64_t now_ns) {
    uint64_t cpu_ns = host->thread_cpu_ns();
    if (cpu_ns && cpu_ns < own.cpu_ns) return 0; // In the child of a vfork.
    uint64_t lost = excess(excess(now_ns, own.read_ns), cpu_ns ? cpu_ns - own.cpu_ns : 0);
    own.read_ns = now_ns;
    own.cpu_ns = cpu_ns;
    return lost;
}

// As opposed to losing its CPU to another thread.
static bool has_blocked(void) {
    uint64_t before = own.times_blocked;
    own.times_blocked = host->times_blocked();
    return own.times_blocked != before || own.times_blocked == UINT64_MAX;
}

static uint64_t off_cpu_ns(const struct wait *wait, uint64_t elapsed_ns) {
    if (elapsed_ns < SHORTEST_BLOCK_NS || wait->traits & WAIT_SPINS) return 0;
    uint8_t *unblocked_calls = &own.unblocked_calls[wire_call_of(wait->call_site)];
    if (*unblocked_calls >= UNBLOCKED_CALLS && elapsed_ns < LONG_CALL_NS &&
        ++*unblocked_calls < UNBLOCKED_CALLS + CALLS_PER_CHECK)
        return 0;
    uint64_t lost = lost_ns(wait->since_ns + elapsed_ns);
    bool blocked = lost >= SHORTEST_BLOCK_NS / 2 && has_blocked();
    if (blocked)
        *unblocked_calls = 0;
    else if (wait->traits & WAIT_MAY_WORK)
        *unblocked_calls = *unblocked_calls < UNBLOCKED_CALLS ? *unblocked_calls + 1 : UNBLOCKED_CALLS;
    return !blocked ? 0 : lost < elapsed_ns ? lost : elapsed_ns;
}

static void leave_contention(const struct wait *wait, uint64_t now_ns) {
    if (wait->is_contending && wait->forks == own.forks)
        contention_leave(wait->object, now_ns, !(wait->traits & WAIT_IS_PART));
}

static void drop_itt_wait(void) {
    if (own.of_itt.is_contending) leave_contention(&own.of_itt, host->now_ns());
    own.of_itt = (struct wait){0};
}

// A signal handler or a clean-up has called while another wait is open, or that was left by a longjmp. Its
// time so far is sent now, and it is taken up again afterwards unless this call is further out on the same
// stack.
__attribute__((noinline)) static void interrupt_open_wait(const struct wire_wait_head *head,
                                                          struct wait *inner, uint64_t now_ns) {
    if (wire_call_of(head->call_site) == WIRE_CALL___itt_sync_prepare) return;
    if ((uintptr_t)inner - own.frame > NEARBY_FRAMES)
        inner->outer =
            (struct open_wait){head->call_site, head->holder_tid, head->object, head->origin, own.frame};
    uint64_t off_ns = off_cpu_ns(&(struct wait){.call_site = head->call_site, .since_ns = head->since_ns},
                                 excess(now_ns, head->since_ns));
    if (off_ns)
        sums_send_bare(&(struct wire_wait_sum){head->call_site,
                                               1,
                                               head->object,
                                               {head->origin},
                                               head->since_ns,
                                               now_ns,
                                               off_ns,
                                               off_ns,
                                               off_ns});
}

static void open_wait(struct wire_wait_slot *slot, const struct open_wait *open, uint64_t now_ns) {
    slot->head.since_ns = now_ns;
    slot->head.object = open->object;
    slot->head.origin = open->origin;
    slot->head.holder_tid = open->holder_tid;
    slot->head.call_site = open->call_site;
    own.frame = open->frame;
}

static uintptr_t origin_for(const struct wait *wait) {
    return wait->traits & WAIT_HAS_HOLDER ? origin_of(wait->object) : 0;
}

void wait_begin(struct wait *wait) {
    struct wire_wait_slot *slot = sums_slot();
    if (!slot) return;
    if (wait->object && wait->object == own.of_itt.object && wait != &own.of_itt) drop_itt_wait();
    uint64_t now_ns = wait->since_ns = host->now_ns();
    if (slot->head.call_site) interrupt_open_wait(&slot->head, wait, now_ns);
    if (!own.read_ns || (wait->traits & WAIT_MAY_WORK && now_ns - own.read_ns > FRESH_READING_NS)) {
        lost_ns(now_ns);
        has_blocked();
    }
    wait->forks = own.forks;
    if (wait->traits & WAIT_HAS_HOLDER) wait->is_contending = contention_enter(wait->object, now_ns);
    sums_announce(wait->call_site, 0, now_ns);
    open_wait(slot,
              &(struct open_wait){wait->call_site, wait->holder_tid, wait->object, origin_for(wait),
                                  (uintptr_t)wait},
              now_ns);
    sums_commit(slot, now_ns);
}

void wait_end(const struct wait *wait) {
    if (!wait->since_ns) return;
    uint64_t now_ns = host->now_ns();
    leave_contention(wait, now_ns);
    struct wire_wait_slot *slot = sums_slot();
    if (!slot) return;
    struct wait rest = *wait;
    if (own.ended_ns > rest.since_ns && wire_call_of(wait->call_site) != WIRE_CALL___itt_sync_prepare)
        rest.since_ns = own.ended_ns;
    own.ended_ns = now_ns;
    open_wait(slot, &wait->outer, now_ns);
    uint64_t elapsed_ns = excess(now_ns, rest.since_ns), off_ns = off_cpu_ns(&rest, elapsed_ns);
    if (off_ns || wait->traits & WAIT_IS_BUSY)
        sums_add(slot, &(struct wire_wait_sum){wait->call_site,
                                               1,
                                               wait->object,
                                               {origin_for(wait)},
                                               rest.since_ns,
                                               now_ns,
                                               elapsed_ns,
                                               off_ns,
                                               elapsed_ns});
    sums_commit(slot, now_ns);
    if (!off_ns || wire_call_of(wait->call_site) == WIRE_CALL_gil_wait) return;
    struct wire_wait_sum blame = gil_holders_blame_wait(wait->call_site, off_ns, now_ns);
    wait_record_blame(&blame);
}

struct wire_wait_sum wait_take_blame(uint32_t call_site, uintptr_t object, uintptr_t taken_at) {
    uint64_t now_ns = host->now_ns(), blame_ns = contention_take_blame(object, now_ns);
    return (struct wire_wait_sum){call_site ^ ((uint32_t)taken_at << 8 & INT32_MAX),
                                  1,
                                  object,
                                  {taken_at},
                                  now_ns,
                                  now_ns,
                                  blame_ns,
                                  0,
                                  0};
}

void wait_record_blame(const struct wire_wait_sum *blame) {
    struct wire_wait_slot *slot = blame->elapsed_ns ? sums_slot() : NULL;
    if (!slot) return;
    sums_announce(blame->call_site, blame->taken_at, blame->last_ns);
    sums_add(slot, blame);
    sums_commit(slot, blame->last_ns);
}

void wait_on_itt_prepare(const void *object, const void *caller) {
    if (!object) return;
    drop_itt_wait();
    own.of_itt = (struct wait){
        .call_site = wait_call_site(WIRE_CALL___itt_sync_prepare, caller, __builtin_dwarf_cfa()),
        .traits = WAIT_MAY_WORK | WAIT_HAS_HOLDER,
        .object = (uintptr_t)object};
    wait_begin(&own.of_itt);
}

// Many clients prepare before each attempt, so only one that took a while was contended.
void wait_on_itt_finish(const void *object) {
    if (own.of_itt.object != (uintptr_t)object || !own.of_itt.since_ns) return;
    struct wait wait = own.of_itt;
    own.of_itt = (struct wait){0};
    if (excess(host->now_ns(), wait.since_ns) >= SHORTEST_BLOCK_NS) wait.traits |= WAIT_IS_BUSY;
    wait_end(&wait);
}

void wait_on_itt_release(const void *object, const void *caller) {
    if (!contention_has_waiters((uintptr_t)object)) return;
    struct wire_wait_sum blame = wait_take_blame(
        wait_call_site(WIRE_CALL___itt_sync_releasing, caller, __builtin_dwarf_cfa()), (uintptr_t)object, 0);
    wait_record_blame(&blame);
}

void wait_on_fork_in_child(void) {
    own.read_ns = own.cpu_ns = 0;
    own.forks++;
    own.of_itt = (struct wait){0};
}
