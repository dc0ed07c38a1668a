#include "sources/pool/shared_pool.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/pool/heap_table.h"
#include "sources/pool/task_totals.h"
#include "sources/pool/wait_slots.h"
#include "sources/pool/zone.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAST_SAMPLE_GROUPS = 56,
    SAMPLE_GROUPS_PER_CPU = 2,
    MAX_GROWTH = 4,            // For the fine clock. Beyond that, shorter rounds make room.
    PRIVATE_BYTES = 64 * 1024, // Whole pages on any kernel.
    ROUNDS_UNTIL_ABANDONED = 100,
    SCANS_AFTER_DAMAGE = 2, // One to mark the units that it left claimed, and one to free them.
};

#define ABANDONED_AFTER_NS NS_PER_SECOND

// The kernel's count of ticks bounds what can be dropped in a round; a larger step is damage.
#define MAX_DROPS_PER_ROUND UINT64_C(100000000)

struct shared_pool {
    struct wire_pool *memory; // After private memory, which holds its entry in the robust list.
    size_t size;              // With the tables that follow it.
    int descriptor, segment;
    struct wire_settings settings;
    uint32_t owner_tid;
    _Atomic uint64_t state;
    uint64_t pause; // As last seen or written.
    struct task_totals task_totals;
    struct wait_slots wait_slots;
    struct heap_table *heap;
    struct zone zones[2];
    uint64_t rounds_since_scan, last_scan_ns; // For abandoned units.
    int scans_after_damage;
};

// The kernel walks this list when its thread dies. A pthread mutex would keep the links in the shared memory.
static struct robust_list_head robust_pools = {
    .list = {&robust_pools.list}, .futex_offset = PRIVATE_BYTES + offsetof(struct wire_pool, runner_futex)};

uint64_t shared_pool_suggested_size(int64_t samples_per_tick) {
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    long groups = cpus * SAMPLE_GROUPS_PER_CPU;
    if (groups < LEAST_SAMPLE_GROUPS) groups = LEAST_SAMPLE_GROUPS;
    groups *= samples_per_tick < MAX_GROWTH ? samples_per_tick : MAX_GROWTH;
    if (groups > WIRE_MAX_SAMPLE_GROUPS) groups = WIRE_MAX_SAMPLE_GROUPS;
    return WIRE_SAMPLES_OFFSET + (uint64_t)groups * WIRE_SAMPLE_GROUP_SIZE;
}

// Sealed, so that nobody can shrink it under a reader.
static bool map_file(struct shared_pool *pool) {
    size_t size = pool->size;
    pool->descriptor = memfd_create("tickprof", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return pool->descriptor >= 0 && fchmod(pool->descriptor, 0600) == 0 &&
           ftruncate(pool->descriptor, (off_t)size) == 0 &&
           fcntl(pool->descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
           mmap(pool->memory, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, pool->descriptor, 0) !=
               MAP_FAILED;
}

// `ulimit -f` applies to a memfd but not to this. Linux lets others attach to a removed segment while it is
// in use.
static bool map_segment(struct shared_pool *pool) {
    pool->segment = shmget(IPC_PRIVATE, pool->size, 0600 | SHM_NORESERVE);
    if (pool->segment < 0) return false;
    bool attached = shmat(pool->segment, pool->memory, SHM_REMAP) == pool->memory;
    shmctl(pool->segment, IPC_RMID, NULL);
    return attached;
}

static struct robust_list *robust_entry(const struct shared_pool *pool) {
    return (struct robust_list *)((char *)pool->memory - PRIVATE_BYTES);
}

// The order of the readings matters: see state_align_clock.
static void write_heartbeat(struct wire_pool *memory) {
    uint64_t monotonic_ns = clock_read_ns(CLOCK_MONOTONIC_COARSE);
    memory->boot_unix_ns = clock_read_ns(CLOCK_REALTIME_COARSE) - monotonic_ns;
    memory->heartbeat_ns = clock_now_ns();
}

static void write_header(struct shared_pool *pool) {
    pool->memory->settings = pool->settings;
    pool->memory->runner_futex = pool->owner_tid;
    pool->memory->state = pool->state;
}

struct shared_pool *shared_pool_create(const struct wire_settings *settings, struct error *error) {
    size_t size = wire_file_size(settings);
    char *room = mmap(NULL, PRIVATE_BYTES + size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) {
        error_set(error, "cannot reserve memory for samples: %m");
        return NULL;
    }
    struct shared_pool *pool = memory_zeroed(1, sizeof *pool);
    pool->memory = (struct wire_pool *)(room + PRIVATE_BYTES);
    pool->size = size;
    pool->descriptor = pool->segment = -1;
    pool->settings = *settings;
    pool->owner_tid = (uint32_t)gettid();

    struct rlimit file_size;
    bool fits_file = getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur >= size;
    if (!(fits_file ? map_file(pool) : map_segment(pool))) {
        error_set(error, "cannot create shared memory for samples: %m");
        if (pool->descriptor >= 0) close(pool->descriptor);
        munmap(room, PRIVATE_BYTES + size);
        free(pool);
        return NULL;
    }
    char *start = (char *)pool->memory;
    size_t sample_groups = (settings->pool_size - WIRE_SAMPLES_OFFSET) / WIRE_SAMPLE_GROUP_SIZE;
    pool->zones[0] = zone_create(pool->memory->event_groups, WIRE_EVENT_GROUPS, WIRE_EVENT_UNIT,
                                 start + WIRE_EVENTS_OFFSET);
    pool->zones[1] = zone_create(pool->memory->sample_groups, sample_groups, WIRE_SAMPLE_UNIT,
                                 start + WIRE_SAMPLES_OFFSET);
    pool->heap = heap_table_create(start, settings);
    if (wire_wait_table_size(settings))
        pool->wait_slots.table = (struct wire_wait_table *)(start + settings->pool_size);
    write_header(pool);
    write_heartbeat(pool->memory);

    robust_entry(pool)->next = robust_pools.list.next;
    robust_pools.list.next = robust_entry(pool);
    syscall(SYS_set_robust_list, &robust_pools, sizeof robust_pools);
    return pool;
}

void shared_pool_free(struct shared_pool *pool) {
    if (!pool) return;
    shared_pool_detach(pool);
    struct robust_list *before = &robust_pools.list;
    while (before->next != robust_entry(pool)) before = before->next;
    before->next = before->next->next;

    // Descendants that live on keep it mapped, but need neither the memory nor the stacks in it.
    madvise((char *)pool->memory + WIRE_HEADER_SIZE, pool->size - WIRE_HEADER_SIZE, MADV_REMOVE);
    munmap(robust_entry(pool), PRIVATE_BYTES + pool->size);
    if (pool->descriptor >= 0) close(pool->descriptor);
    for (size_t index = 0; index < COUNT_OF(pool->zones); index++) zone_free(&pool->zones[index]);
    heap_table_free(pool->heap);
    free(pool);
}

int shared_pool_descriptor(const struct shared_pool *pool) { return pool->descriptor; }

void shared_pool_describe(const struct shared_pool *pool, struct wire_ticket *ticket) {
    struct stat status = {0};
    bool is_file = pool->descriptor >= 0 && fstat(pool->descriptor, &status) == 0;
    ticket->runner_pid = is_file ? getpid() : 0;
    ticket->pool_descriptor = is_file ? pool->descriptor : pool->segment;
    ticket->pool_inode = status.st_ino;
}

struct wire_fine_table *shared_pool_fine_table(const struct shared_pool *pool) {
    return wire_fine_table(pool->memory);
}

void shared_pool_detach(struct shared_pool *pool) {
    pool->state = WIRE_STATE_DETACHED;
    pool->memory->state = WIRE_STATE_DETACHED;
    heap_table_reset_gates(pool->heap);
}

void shared_pool_clear_files_in_flight(struct shared_pool *pool) { pool->memory->files_in_flight = 0; }

void shared_pool_read_pause(struct shared_pool *pool, bool *is_paused) {
    uint64_t found = pool->memory->pause;
    if (found == pool->pause) return;
    if (found == WIRE_PAUSED || found == WIRE_RESUMED)
        *is_paused = (pool->pause = found) == WIRE_PAUSED;
    else
        pool->memory->pause = pool->pause;
    heap_table_reset_gates(pool->heap); // The writer may have been killed before it did.
}

void shared_pool_set_paused(struct shared_pool *pool, bool is_paused, bool overrides) {
    uint64_t wanted = is_paused ? WIRE_PAUSED : WIRE_RESUMED, expected = pool->pause;
    bool changes = pool->memory->pause != wanted;
    if (overrides) pool->memory->pause = wanted;
    if (overrides || atomic_compare_exchange_strong(&pool->memory->pause, &expected, wanted))
        pool->pause = wanted;
    if (changes || overrides) heap_table_reset_gates(pool->heap);
}

void shared_pool_take_answers(struct shared_pool *pool, const struct batch *batch) {
    VECTOR_EACH (hint, &batch->hints) pool->memory->hints[(unsigned)hint->pid % WIRE_HINT_SLOTS] = hint->hint;
    if (pool->wait_slots.table) wait_slots_free_ended(&pool->wait_slots, batch);
    heap_table_take_answers(pool->heap, batch);
}

static uint64_t take_count(_Atomic uint64_t *counter, struct losses *losses) {
    uint64_t count = *counter ? atomic_exchange(counter, 0) : 0;
    if (count <= MAX_DROPS_PER_ROUND) return count;
    losses->damaged++;
    return 0;
}

static void check_header(struct shared_pool *pool, struct losses *losses) {
    struct wire_pool *memory = pool->memory;
    bool damaged = memory->runner_futex != pool->owner_tid ||
                   memcmp(&memory->settings, &pool->settings, sizeof pool->settings) != 0;
    if (damaged || memory->state != pool->state) write_header(pool);
    losses->damaged += damaged;
    write_heartbeat(memory);
    losses->dropped_samples += take_count(&memory->dropped_samples, losses);
    losses->dropped_events += take_count(&memory->dropped_events, losses);
    losses->dropped_tasks += take_count(&memory->dropped_tasks, losses);
}

// Busy rounds are brief, and a stopped runner has none, so both rounds and time must have passed.
static void scan_for_abandoned(struct shared_pool *pool, uint64_t now_ns, struct losses *losses) {
    bool after_damage = pool->scans_after_damage > 0;
    if (++pool->rounds_since_scan < ROUNDS_UNTIL_ABANDONED ||
        (!after_damage && now_ns - pool->last_scan_ns < ABANDONED_AFTER_NS))
        return;
    for (size_t index = 0; index < COUNT_OF(pool->zones); index++)
        zone_free_abandoned(&pool->zones[index], after_damage, losses);
    pool->scans_after_damage -= after_damage;
    pool->rounds_since_scan = 0;
    pool->last_scan_ns = now_ns;
}

double shared_pool_drain(struct shared_pool *pool, const struct drain_limits *limits, struct batch *batch) {
    uint64_t damaged_before = batch->losses.damaged;
    check_header(pool, &batch->losses);
    task_totals_drain(&pool->task_totals, pool->memory, limits->now_ns, batch);
    if (pool->wait_slots.table && !limits->drop_events)
        wait_slots_drain(&pool->wait_slots, limits->now_ns, batch);
    heap_table_drain(pool->heap, limits, batch);
    size_t first_event = batch->events.count;
    double fullest = 0;
    for (size_t index = 0; index < COUNT_OF(pool->zones); index++) {
        double used = zone_drain(&pool->zones[index], limits, batch);
        if (used > fullest) fullest = used;
    }
    heap_table_count_cpu(pool->heap, batch, first_event);
    if (batch->losses.damaged != damaged_before) pool->scans_after_damage = SCANS_AFTER_DAMAGE;
    scan_for_abandoned(pool, limits->now_ns, &batch->losses);
    return fullest;
}
