#include "sources/pool/fine_tables.h"

#include "base/map.h"
#include "base/memory.h"
#include "os/proc.h"
#include "sources/pool/fine_clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

struct held {
    struct fine_clock clock;
    struct wire_fine_slot *slot;
    uint64_t process_id;
    bool is_escort, is_started;
};

struct fine_tables {
    struct pools *pools;
    int label;
    fine_listener *listener;
    void *context;
    uint32_t pid_namespace; // The runner's.
    struct map by_slot, by_tid;
    uint64_t promised;
    struct timer_list timers; // Only within one step of the work.
};

typedef VECTOR(struct held *) held_list;

struct fine_tables *fine_tables_create(struct pools *pools, int label, fine_listener *listener,
                                       void *context) {
    struct fine_tables tables = {pools, label, listener, context,
                                 .pid_namespace = fine_target_pid_namespace(getpid())};
    return memory_copy(&tables, sizeof tables);
}

static void wake(struct wire_fine_slot *slot) {
    syscall(SYS_futex, &slot->state, FUTEX_WAKE, INT_MAX, 0, 0, 0);
}

static void free_slot(struct wire_fine_slot *slot) {
    slot->state = WIRE_FINE_FREE;
    wake(slot);
}

static void drop(struct fine_tables *tables, struct held *held) {
    fine_clock_close(&held->clock, &tables->promised);
    free_slot(held->slot);
    map_remove(&tables->by_slot, MAP_KEY(held->slot, 0));
    map_remove(&tables->by_tid, MAP_KEY(held->clock.target.tid, held->is_escort));
    free(held);
}

static void drop_where(struct fine_tables *tables, bool (*is_due)(const struct held *held)) {
    held_list due = {0};
    MAP_EACH (entry, &tables->by_slot)
        if (!is_due || is_due(entry->pointer)) VECTOR_PUSH(&due, entry->pointer);
    VECTOR_EACH (held, &due) drop(tables, *held);
    VECTOR_FREE(&due);
}

void fine_tables_free(struct fine_tables *tables) {
    drop_where(tables, NULL);
    map_free(&tables->by_slot);
    map_free(&tables->by_tid);
    free(tables);
}

static bool has_ended(const struct held *held) {
    return tgkill(held->clock.target.pid, held->clock.target.tid, 0) != 0 && errno == ESRCH;
}

void fine_tables_sweep(struct fine_tables *tables) { drop_where(tables, has_ended); }

bool fine_tables_have_clocks(const struct fine_tables *tables) { return tables->by_slot.count; }

static bool has_clock(const void *context, pid_t pid) {
    const struct fine_tables *tables = context;
    MAP_EACH (entry, &tables->by_slot)
        if (((const struct held *)entry->pointer)->clock.target.pid == pid) return true;
    return false;
}

// Zero where none of its threads has a clock.
static pid_t known_pid(const struct fine_tables *tables, uint64_t process_id) {
    MAP_EACH (entry, &tables->by_slot) {
        const struct held *held = entry->pointer;
        if (held->process_id == process_id) return held->clock.target.pid;
    }
    return 0;
}

// A process that is not known to share the runner's pid namespace must be searched for.
static bool find_asker(struct fine_tables *tables, const struct wire_fine_request *request, int own_tid,
                       struct fine_target *target) {
    if (request->pid_namespace == tables->pid_namespace)
        return fine_target_find_in(&tables->timers, request->pid, own_tid, target);
    pid_t pid = known_pid(tables, request->process_id);
    return pid ? fine_target_find_in(&tables->timers, pid, own_tid, target)
               : fine_target_search(&tables->timers, request, own_tid, has_clock, tables, target);
}

// The thread may have an older clock, from before an exec.
static struct held *open_slot(struct fine_tables *tables, struct wire_fine_slot *slot, uint64_t process_id,
                              bool is_escort, const struct fine_target *target, struct error *cause) {
    struct held *older = map_get_pointer(&tables->by_tid, MAP_KEY(target->tid, is_escort));
    if (older) drop(tables, older);
    struct held opened = {.slot = slot, .process_id = process_id, .is_escort = is_escort};
    if (!fine_clock_open(&opened.clock, target, slot, tables->label, is_escort, cause)) return NULL;
    struct held *held = memory_copy(&opened, sizeof opened);
    map_put_pointer(&tables->by_slot, MAP_KEY(slot, 0), held);
    map_put_pointer(&tables->by_tid, MAP_KEY(target->tid, is_escort), held);
    return held;
}

// With timers that were listed after the opening: an exec before that has deleted the thread's, and a later
// one removes the event. The thread may give the slot up at any time.
static bool start(struct fine_tables *tables, struct held *held, struct error *cause) {
    int own_tid = held->clock.target.own_tid;
    uint32_t asked = wire_fine_state(own_tid, WIRE_FINE_ASKED);
    held->is_started = held->slot->state == asked &&
                       fine_target_stands(&tables->timers, &held->clock.target) &&
                       fine_clock_start(&held->clock, held->slot, &tables->promised, cause);
    if (!held->is_started) return false;
    atomic_compare_exchange_strong(&held->slot->state, &asked, wire_fine_state(own_tid, WIRE_FINE_OPEN));
    wake(held->slot);
    return true;
}

static void tell_refusal(const struct fine_tables *tables, uint64_t process_id, int tid,
                         const struct fine_answer *answer) {
    if (*answer->cause.text) tables->listener(tables->context, process_id, tid, answer);
}

static void serve_request(struct fine_tables *tables, struct wire_fine_slot *slot, int own_tid) {
    struct wire_fine_request request = slot->request;
    struct fine_answer answer = {0};
    struct fine_target target;
    if (find_asker(tables, &request, own_tid, &target) &&
        open_slot(tables, slot, request.process_id, request.is_escort, &target, &answer.cause))
        return;
    free_slot(slot);
    if (!request.is_escort) tell_refusal(tables, request.process_id, own_tid, &answer);
}

static void serve_clock(struct fine_tables *tables, struct held *held) {
    struct fine_answer answer = {0};
    int own_tid = held->clock.target.own_tid;
    bool goes_on = held->is_started
                       ? held->slot->state == wire_fine_state(own_tid, WIRE_FINE_OPEN) &&
                             fine_clock_refill(&held->clock, held->slot, &tables->promised, &answer.cause)
                       : start(tables, held, &answer.cause);
    if (goes_on) return;
    if (!held->is_escort) tell_refusal(tables, held->process_id, own_tid, &answer);
    drop(tables, held);
}

static struct held *held_in(const struct fine_tables *tables, const struct wire_fine_slot *slot) {
    return map_get_pointer(&tables->by_slot, MAP_KEY(slot, 0));
}

static void serve_table(struct fine_tables *tables, struct wire_fine_table *table) {
    const struct wire_fine_slot *end = table->slots + wire_fine_used(table);
    for (struct wire_fine_slot *slot = table->slots; slot < end; slot++) {
        uint32_t state = slot->state;
        if (state == WIRE_FINE_FREE || state == WIRE_FINE_FILLING || held_in(tables, slot)) continue;
        if (wire_fine_phase(state) == WIRE_FINE_ASKED)
            serve_request(tables, slot, wire_fine_tid(state));
        else
            free_slot(slot);
    }
    timer_list_clear(&tables->timers);
    for (const struct wire_fine_slot *slot = table->slots; slot < end; slot++) {
        struct held *held = held_in(tables, slot);
        if (held) serve_clock(tables, held);
    }
    timer_list_clear(&tables->timers);
}

static bool explain_crowd(struct error *cause) {
    return error_set(cause, "%d threads have one already", WIRE_FINE_SLOTS);
}

void fine_tables_serve(struct fine_tables *tables) {
    for (size_t pool = 0; pool < pools_count(tables->pools); pool++) {
        struct wire_fine_table *table = shared_pool_fine_table(pools_at(tables->pools, pool));
        serve_table(tables, table);
        if (!table->crowded_out) continue;
        struct fine_answer answer = {0};
        explain_crowd(&answer.cause);
        uint32_t count = atomic_exchange(&table->crowded_out, 0);
        for (count = MIN(count, WIRE_FINE_SLOTS); count; count--) tell_refusal(tables, 0, 0, &answer);
    }
}

static bool obey(struct fine_tables *tables, const struct fine_order *order, struct error *cause) {
    if (!order->outer_pid) return error_set(cause, "its process is in another pid namespace");
    struct shared_pool *pool = pools_find(tables->pools, proc_read_effective_user(order->outer_pid));
    struct wire_fine_request request = {.process_id = order->process_id,
                                        .period_ns = fine_clock_period_for_duty(order->duty, order->sleeps),
                                        .is_staggered = order->sleeps};
    struct wire_fine_slot *slot = wire_fine_ask(shared_pool_fine_table(pool), order->tid, &request);
    if (!slot) return explain_crowd(cause);
    struct fine_target target;
    struct held *held = fine_target_find_in(&tables->timers, order->outer_pid, order->tid, &target)
                            ? open_slot(tables, slot, order->process_id, false, &target, cause)
                            : NULL;
    timer_list_clear(&tables->timers);
    bool is_moved = held && start(tables, held, cause);
    timer_list_clear(&tables->timers);
    if (is_moved) return true;
    if (held)
        drop(tables, held);
    else
        free_slot(slot);
    if (!*cause->text && fine_clock_is_allowed(cause)) error_set(cause, "the thread has no timer");
    return false;
}

void fine_tables_order(struct fine_tables *tables, const struct fine_order *order) {
    struct fine_answer answer = {.was_ordered = true};
    answer.is_moved = obey(tables, order, &answer.cause);
    tables->listener(tables->context, order->process_id, order->tid, &answer);
}
