#include "companions/annotations/open_tasks.h"

#include "companions/annotations/totals.h"

enum { MAX_DEPTH = 256, OVERLAPPED_SLOTS = 16384, MAX_PROBES = 32, ALL_THREADS = -1 };

// Only the thread and its signal handlers touch this. A handler ends what it begins, and so changes nothing
// below the depth that it finds.
struct nest {
    _Atomic size_t depth;
    size_t excess; // Begun beyond MAX_DEPTH.
    struct nested {
        uint64_t key; // Zero in one that is not counted, and in all above the depth.
        uint64_t family, start_ns, process_id;
    } tasks[MAX_DEPTH];
};

_Static_assert(sizeof(struct nest) <= HOST_TASK_MEMORY_BYTES, "the host's room");

// An identity is odd, so that it is neither of these.
enum { FREE = 0, BUSY = 2 };

static struct overlapped {
    _Atomic uint64_t identity, key;
    _Atomic int tid;
    uint64_t start_ns, process_id;
} overlapped[OVERLAPPED_SLOTS];

static _Atomic uint64_t open_bits[OVERLAPPED_SLOTS / 64];
static _Atomic bool has_overlapped;

// One that was open at a fork is the parent's to count.
static void count_ended(uint64_t key, uint64_t start_ns, uint64_t process_id) {
    if (process_id == host->process_id()) totals_add(key, start_ns, host->now_ns());
}

static void set_depth(struct nest *nest, size_t depth) {
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(&nest->depth, depth, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

void open_tasks_push(uint64_t key, uint64_t family) {
    if (!host) return;
    // With nothing open, an end does nothing, so a begin that is not counted needs no nest.
    struct nest *nest = host->task_memory(key != 0);
    size_t depth = nest ? atomic_load_explicit(&nest->depth, memory_order_relaxed) : 0;
    if (!nest || depth == MAX_DEPTH) {
        if (nest) nest->excess++;
        totals_count_dropped();
        return;
    }
    set_depth(nest, depth + 1); // First, or a handler would take the same entry.
    nest->tasks[depth] = (struct nested){key, family, host->now_ns(), host->process_id()};
}

void open_tasks_pop(uint64_t family) {
    struct nest *nest = host ? host->task_memory(false) : NULL;
    if (!nest) return;
    if (nest->excess) {
        nest->excess--;
        return;
    }
    size_t depth = atomic_load_explicit(&nest->depth, memory_order_relaxed), level = depth;
    while (level > 0 && nest->tasks[level - 1].family != family) level--;
    if (!level) return;
    struct nested ended = nest->tasks[level - 1];
    for (; level < depth; level++) nest->tasks[level - 1] = nest->tasks[level];
    nest->tasks[depth - 1].key = 0;
    set_depth(nest, depth - 1);
    count_ended(ended.key, ended.start_ns, ended.process_id);
}

// Finds a slot near the identity's home that holds `wanted`, and makes it BUSY. Returns its index, or -1.
static int hold_slot(uint64_t identity, uint64_t wanted) {
    for (size_t step = 0; step < MAX_PROBES; step++) {
        size_t index = ((identity >> 32) + step) % OVERLAPPED_SLOTS;
        uint64_t expected = wanted;
        if (overlapped[index].identity == wanted &&
            atomic_compare_exchange_strong(&overlapped[index].identity, &expected, BUSY))
            return (int)index;
    }
    return -1;
}

static bool close_slot(uint64_t identity, bool is_counted) {
    int index = hold_slot(identity | 1, identity | 1);
    if (index < 0) return false;
    open_bits[index / 64] &= ~(UINT64_C(1) << index % 64);
    struct overlapped *task = &overlapped[index];
    if (is_counted) count_ended(task->key, task->start_ns, task->process_id);
    task->identity = FREE;
    return true;
}

void open_tasks_begin(uint64_t key, uint64_t identity, bool is_of_process) {
    if (!key) return;
    close_slot(identity, true);
    int index = hold_slot(identity | 1, FREE);
    if (index < 0) {
        totals_count_dropped();
        return;
    }
    struct overlapped *task = &overlapped[index];
    task->key = key;
    task->tid = is_of_process ? ALL_THREADS : host->tid();
    task->start_ns = host->now_ns();
    task->process_id = host->process_id();
    if (!has_overlapped) has_overlapped = true;
    open_bits[index / 64] |= UINT64_C(1) << index % 64;
    task->identity = identity | 1;
}

void open_tasks_end(uint64_t identity) { close_slot(identity, true); }
bool open_tasks_cancel(uint64_t identity) { return close_slot(identity, false); }

static size_t add_key(uint64_t *keys, size_t count, uint64_t key) {
    for (size_t index = 0; index < count; index++)
        if (keys[index] == key) return count;
    if (key && count < WIRE_MAX_OPEN_TASKS) keys[count++] = key;
    return count;
}

static size_t add_overlapped(uint64_t *keys, size_t count, int tid) {
    for (size_t word = 0; has_overlapped && word < COUNT_OF(open_bits); word++)
        for (uint64_t bits = open_bits[word]; bits; bits &= bits - 1) {
            const struct overlapped *task = &overlapped[word * 64 + (size_t)__builtin_ctzll(bits)];
            if (task->tid == tid) count = add_key(keys, count, task->key);
        }
    return count;
}

size_t open_tasks_list(const void *task_memory, int tid, uint64_t *keys) {
    const struct nest *own = task_memory;
    size_t count = 0;
    for (size_t depth = own ? own->depth : 0; depth > 0; depth--)
        count = add_key(keys, count, own->tasks[depth - 1].key);
    return add_overlapped(keys, add_overlapped(keys, count, tid), ALL_THREADS);
}
