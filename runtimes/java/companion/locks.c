// A lock is known by its object's address, which the collector changes. It keeps its id across a move if a
// thread was parked for it meanwhile, as nearly always with a contended one, or if it has kept its monitor.
#include "runtimes/java/companion/locks.h"

#include "common/bare/slot.h"
#include "runtimes/java/companion/blocker.h"
#include "runtimes/java/companion/heap.h"
#include "runtimes/java/companion/layout.h"
#include "runtimes/java/companion/spare_visits.h"
#include "wire/waits.h"

enum {
    KNOWN_BITS = 12,
    PARKED_BITS = 8,
    IDLE_CLASS_BITS = 6,
    PROBES = 8,        // An entry of the first two tables may lie in so many places.
    ADDRESS_BITS = 42, // Above them ZGC may keep a colour.
    ID_SALT_SHIFT = 48,
    FIRST_WITH_LASTING_MONITORS = 15, // Before, each safepoint hands idle ones to other objects.
};

static const struct host *host;
static struct range jvm_code;

// In a crowded table an entry may be lost to another, which at worst splits a row.
static struct known_lock { _Atomic uint64_t key, id; } known_locks[1 << KNOWN_BITS];
static struct parked {
    _Atomic uintptr_t handle; // Zero in a free entry. The rest is for that thread to write.
    _Atomic uintptr_t thread, class;
    _Atomic uint64_t id, key, heap_state;
} parked_threads[1 << PARKED_BITS];
static _Atomic uintptr_t idle_classes[1 << IDLE_CLASS_BITS]; // Of blockers that are no locks.

static uint64_t key_of(struct blocker blocker, uintptr_t address) {
    const uint64_t parts[] = {address % (UINT64_C(1) << ADDRESS_BITS), blocker.class, !blocker.monitor};
    return wire_hash(host->process_id(), parts, sizeof parts);
}

static uint64_t object_key(struct blocker blocker) { return key_of(blocker, blocker.object); }

// Zero for none.
static uint64_t monitor_key(struct blocker blocker) {
    return blocker.monitor && layout.release >= FIRST_WITH_LASTING_MONITORS
               ? ~key_of(blocker, blocker.monitor)
               : 0;
}

// For whatever object that monitor had last.
static uint64_t bare_monitor_key(struct blocker blocker) {
    return blocker.monitor ? wire_hash(host->process_id(), &blocker.monitor, sizeof blocker.monitor) : 0;
}

static struct known_lock *known_at(uint64_t key, size_t probe) {
    return &known_locks[(slot_of_key(key, KNOWN_BITS) + probe) % COUNT_OF(known_locks)];
}

static uint64_t recall(uint64_t key) {
    for (size_t probe = 0; key && probe < PROBES; probe++) {
        const struct known_lock *known = known_at(key, probe);
        uint64_t id = known->key == key ? known->id : 0;
        if (id && known->key == key) return id;
    }
    return 0;
}

// An id of zero forgets it.
static void remember(uint64_t key, uint64_t id) {
    if (!key || recall(key) == id) return;
    struct known_lock *known = known_at(key, key % PROBES);
    for (size_t probe = PROBES; probe-- > 0;) {
        struct known_lock *each = known_at(key, probe);
        if (each->key == key) each->key = 0;
        if (!each->key) known = each;
    }
    if (!id) return;
    known->key = 0;
    known->id = id;
    known->key = key;
}

static bool may_have_moved(const struct visit *visit, uint64_t state_before) {
    bool is_concurrent = (layout.uses_zgc && VISIT_LOAD(bool, layout.uses_zgc)) ||
                         (layout.uses_shenandoah && VISIT_LOAD(bool, layout.uses_shenandoah));
    return is_concurrent || !state_before || heap_state(visit) != state_before;
}

// Notes where its lock is now.
static void follow(struct visit *visit, const struct parked *parked) {
    uint64_t id = parked->id, old_key = parked->key;
    if (!may_have_moved(visit, parked->heap_state)) return;
    struct blocker blocker = blocker_of(visit, parked->thread);
    if (blocker.class != parked->class || object_key(blocker) == old_key || !parked->handle ||
        parked->key != old_key)
        return;
    remember(object_key(blocker), id);
    if (recall(old_key) == id) remember(old_key, 0);
}

static uint64_t recall_moved(struct visit *visit, struct blocker blocker) {
    uint64_t key = object_key(blocker);
    for (struct parked *each = parked_threads;
         each < parked_threads + COUNT_OF(parked_threads) && !recall(key); each++)
        if (each->handle && each->class == blocker.class) follow(visit, each);
    return recall(key) ? recall(key) : recall(monitor_key(blocker));
}

// Zero for an object that is no lock. Another lock may come to lie where this one was, hence the salt.
static uint64_t announce(struct visit *visit, struct blocker blocker) {
    char name[WIRE_MAX_NAME] = "";
    if (!blocker_name(visit, blocker, name)) {
        if (!blocker.monitor && *name)
            idle_classes[slot_of_key(blocker.class, IDLE_CLASS_BITS)] = blocker.class;
        return 0;
    }
    struct wire_lock_name *event = host->claim(WIRE_LOCK_NAME, sizeof *event);
    if (!event) return 0;
    uint64_t id = blocker.object ^ (heap_state(visit) * 2 + !blocker.monitor) << ID_SALT_SHIFT;
    event->object = id;
    bytes_copy(event->name, name, sizeof name);
    event->type[0] = '\0';
    host->publish(&event->record);
    return id;
}

static uint64_t identify(struct visit *visit, struct blocker blocker) {
    if (!blocker.monitor && idle_classes[slot_of_key(blocker.class, IDLE_CLASS_BITS)] == blocker.class)
        return 0;
    uint64_t id = recall(object_key(blocker));
    if (!id) id = recall_moved(visit, blocker);
    if (!id) id = announce(visit, blocker);
    remember(object_key(blocker), id);
    remember(monitor_key(blocker), id);
    remember(bare_monitor_key(blocker), id);
    return id;
}

// Finds an entry with this handle, which is zero for a free one, and makes it the calling thread's; or NULL.
static struct parked *take_entry(uintptr_t handle) {
    uintptr_t own = host->thread_handle();
    for (size_t probe = 0; probe < PROBES; probe++) {
        struct parked *each =
            &parked_threads[(slot_of_key(own, PARKED_BITS) + probe) % COUNT_OF(parked_threads)];
        uintptr_t expected = handle;
        if (each->handle == handle && atomic_compare_exchange_strong(&each->handle, &expected, own))
            return each;
    }
    return NULL;
}

static void note_parked(uintptr_t thread, struct blocker blocker, uint64_t id, uint64_t state) {
    struct parked *parked = take_entry(0);
    if (!parked) return;
    parked->key = object_key(blocker);
    parked->id = id;
    parked->heap_state = state;
    parked->thread = thread;
    parked->class = blocker.class;
}

// Once it is known where that is kept, this saves four system calls.
static struct jvm_thread own_thread(struct visit *visit) {
    uintptr_t offset = visit->remembered->thread_key_offset, handle = host->thread_handle();
    if (!offset || !handle) return threads_current(visit);
    return (struct jvm_thread){VISIT_LOAD(uintptr_t, handle + offset), host->tid()};
}

static uint64_t find_for_own_thread(struct visit *visit) {
    if (!VISIT_LOAD(uintptr_t, layout.thread_class)) return 0; // There may be no heap yet.
    uint64_t state = heap_state(visit);
    struct jvm_thread thread = own_thread(visit);
    struct blocker blocker = thread.address ? blocker_of(visit, thread.address) : (struct blocker){0};

    // A thread whose park has timed out parks again, even in the middle of a collection.
    uint64_t id = state && blocker.class ? 0 : recall(bare_monitor_key(blocker));
    if (id) return id;

    // Read as a JavaThread, another kind of thread may seem to have anything.
    if (!blocker.class || (!recall(object_key(blocker)) && !threads_object(visit, thread))) return 0;
    id = identify(visit, blocker);
    if (id) note_parked(thread.address, blocker, id, state);
    return id;
}

static struct host_lock find(const struct host_wait *wait) {
    bool is_parking = wait->condition && range_holds(jvm_code, wait->caller);
    struct visit *visit = is_parking ? spare_visits_take(host->memory) : NULL;
    if (!visit) return (struct host_lock){0};
    struct host_lock lock = {find_for_own_thread(visit), HOST_LOCK_PLAIN};
    spare_visits_give_back(visit);
    return lock;
}

static bool after_wait(const struct host_wait *wait, uintptr_t id) {
    (void)wait, (void)id;
    struct parked *parked = take_entry(host->thread_handle());
    if (!parked) return false;
    struct visit *visit = spare_visits_take(host->memory);
    if (visit) {
        follow(visit, parked);
        spare_visits_give_back(visit);
    }
    parked->class = 0;
    parked->handle = 0;
    return false;
}

void locks_start(const struct host *given, const struct jvm *jvm, struct range code) {
    static const struct host_lock_finder finder = {.find = find, .after_wait = after_wait};
    host = given;
    if (!blocker_read_layout(jvm) || !spare_visits_start()) return;
    jvm_code = code;
    host->lock_finders[RUNTIME_java] = &finder;
}
