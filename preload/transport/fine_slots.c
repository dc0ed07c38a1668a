#include "transport/fine_slots.h"

#include "transport/pool.h"
#include "transport/record_clock.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>

enum { MAX_OPENING_NS = 500000000, MAX_CLOSING_NS = 2000000000, STOPPED_AFTER_NS = 500000000 };

// The runner ends a sleep on a slot. Many threads that polled instead would keep it from the CPU.
enum { SLEEP_NS = 50000000, POLL_NS = 200000 };

static _Atomic uint8_t generation;
static _Atomic int abandoning_pid; // Of a process that has gone on without seeing a clock closed.

// NULL, or the table until pool_leave.
static struct wire_fine_table *enter(void) {
    struct wire_pool *pool = pool_enter();
    return pool ? wire_fine_table(pool) : NULL;
}

bool fine_slots_are_in_use(void) {
    struct wire_pool *pool = pool_enter_even_if_ended();
    if (!pool) return false;
    bool is_used = wire_fine_table(pool)->used;
    pool_leave();
    return is_used;
}

static void ring(struct wire_fine_table *table) {
    table->bell++;
    SYS(futex, &table->bell, FUTEX_WAKE, 1);
}

// Zero where the slot is not that thread's.
static uint32_t state_if_own(const struct wire_fine_slot *slot, int tid) {
    uint32_t state = slot->state;
    bool is_own = wire_fine_phase(state) >= WIRE_FINE_ASKED &&
                  slot->request.process_id == self.ticket.process_id &&
                  (tid == FINE_SLOTS_EVERY_THREAD || wire_fine_tid(state) == tid);
    return is_own ? state : 0;
}

static struct wire_fine_slot *hinted(struct wire_fine_table *table, int tid, uint16_t hint, bool is_escort) {
    struct wire_fine_slot *slot = &table->slots[hint % WIRE_FINE_SLOTS];
    return state_if_own(slot, tid) && slot->request.is_escort == is_escort ? slot : NULL;
}

static struct wire_fine_slot *find(struct wire_fine_table *table, int tid, bool is_escort) {
    for (size_t index = 0, used = wire_fine_used(table); index < used; index++)
        if (hinted(table, tid, (uint16_t)index, is_escort)) return &table->slots[index];
    return NULL;
}

// Leaves the pool first, which another thread may want to resize. If that unmaps the word, the call fails.
// Returns what to take off the caller's patience.
static int64_t leave_and_sleep(const _Atomic uint32_t *word, uint32_t value) {
    pool_leave();
    if (record_clock_runner_silence_ns() >= STOPPED_AFTER_NS) return INT32_MAX;
    long result = SYS(futex, word, FUTEX_WAIT, value, &(struct timespec){.tv_nsec = SLEEP_NS});
    if (result == -ETIMEDOUT) return SLEEP_NS;
    if (result == 0 || result == -EAGAIN || result == -EINTR) return POLL_NS;
    // A filter refuses the call, or allows only private futexes.
    return SYS(nanosleep, &(struct timespec){.tv_nsec = POLL_NS}, NULL) == -EPERM ? INT32_MAX : POLL_NS;
}

static uint32_t read_pid_namespace(void) {
    struct stat status = {0};
    SYS(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0);
    return (uint32_t)status.st_ino;
}

void fine_slots_ask(int tid, uint32_t period_ns, uint16_t *hint) {
    struct wire_fine_request request = {self.ticket.process_id, read_pid_namespace(), self.pid, period_ns,
                                        .is_escort = period_ns == FINE_SLOTS_ESCORT};
    struct wire_fine_table *table = enter();
    if (!table) return;
    const struct wire_fine_slot *slot = wire_fine_ask(table, tid, &request);
    if (slot) *hint = (uint16_t)(slot - table->slots);
    if (!slot && !request.is_escort) table->crowded_out++;
    ring(table);
    pool_leave();
}

bool fine_slots_await_open(int tid, uint16_t hint) {
    struct wire_fine_table *table;
    for (int64_t left_ns = MAX_OPENING_NS; left_ns > 0 && (table = enter());) {
        const struct wire_fine_slot *slot = &table->slots[hint % WIRE_FINE_SLOTS];
        uint32_t state = state_if_own(slot, tid);
        if (wire_fine_phase(state) != WIRE_FINE_ASKED) {
            pool_leave();
            return wire_fine_phase(state) == WIRE_FINE_OPEN;
        }
        left_ns -= leave_and_sleep(&slot->state, state);
    }
    return false;
}

struct fine_signal fine_slots_take_signal(int tid, uint16_t *hint, bool is_escort) {
    struct wire_fine_table *table = enter();
    if (!table) return (struct fine_signal){0};
    struct wire_fine_slot *slot = hinted(table, tid, *hint, is_escort);
    if (!slot && (slot = find(table, tid, is_escort))) *hint = (uint16_t)(slot - table->slots);
    uint32_t period_ns = slot ? slot->request.period_ns : 0;
    bool is_staggered = slot && slot->request.is_staggered;
    uint32_t gap_ns = is_staggered ? (uint32_t)state_now_ns() - slot->signal_ns : 0;
    if (is_staggered) slot->signal_ns += gap_ns;
    if (slot && ++slot->taken == slot->ring_at) ring(table);
    pool_leave();
    return (struct fine_signal){period_ns <= self.settings.tick_ns ? period_ns : 0, is_staggered, gap_ns};
}

void fine_slots_report_silence(int tid, uint16_t hint) {
    struct wire_fine_table *table = enter();
    if (!table) return;
    struct wire_fine_slot *slot = hinted(table, tid, hint, false);
    if (slot) slot->taken = slot->granted;
    pool_leave();
}

bool fine_slots_give_up(int tid) {
    struct wire_fine_table *table = enter();
    if (!table) return false;
    bool has_any = false;
    for (size_t index = 0, used = wire_fine_used(table); index < used; index++) {
        struct wire_fine_slot *slot = &table->slots[index];
        // The runner may open it just now, which fails the first exchange.
        for (uint32_t attempt = 0, state; attempt < 2 && (state = state_if_own(slot, tid)); attempt++) {
            uint32_t given_up = wire_fine_state(wire_fine_tid(state), WIRE_FINE_GIVEN_UP);
            atomic_compare_exchange_strong(&slot->state, &state, given_up);
            has_any = true;
        }
    }
    if (has_any) ring(table);
    pool_leave();
    return has_any;
}

static const struct wire_fine_slot *find_given_up(const struct wire_fine_table *table, int tid,
                                                  uint32_t *state) {
    for (size_t index = 0, used = wire_fine_used(table); index < used; index++)
        if (wire_fine_phase(*state = state_if_own(&table->slots[index], tid)) == WIRE_FINE_GIVEN_UP)
            return &table->slots[index];
    return NULL;
}

bool fine_slots_await_closed(int tid) {
    for (int64_t left_ns = MAX_CLOSING_NS; left_ns > 0;) {
        const struct wire_fine_table *table = enter();
        if (!table) return true;
        uint32_t state;
        const struct wire_fine_slot *slot = find_given_up(table, tid, &state);
        if (!slot) {
            pool_leave();
            return true;
        }
        left_ns -= leave_and_sleep(&slot->state, state);
    }
    abandoning_pid = self.pid;
    return false;
}

void fine_slots_start_over(void) {
    if (state_is_borrowed() || !fine_slots_give_up(FINE_SLOTS_EVERY_THREAD)) return;
    fine_slots_await_closed(FINE_SLOTS_EVERY_THREAD);
    generation++;
}

uint8_t fine_slots_generation(void) { return generation; }

// A runner that is killed has told the pool before the kernel closes its descriptors.
bool fine_slots_may_linger(void) {
    struct wire_pool *pool = pool_enter_even_if_ended();
    if (!pool) return abandoning_pid == self.pid;
    bool has_slot = find(wire_fine_table(pool), FINE_SLOTS_EVERY_THREAD, false) ||
                    find(wire_fine_table(pool), FINE_SLOTS_EVERY_THREAD, true);
    pool_leave();
    return has_slot;
}
