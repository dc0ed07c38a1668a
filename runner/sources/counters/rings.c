#include "sources/counters/rings.h"

#include "base/excess.h"
#include "base/memory.h"
#include "os/perf.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_BYTES = 256 << 20,
    MAX_BYTES_A_CPU = 16 << 20,
    FREE_BYTES_A_CPU = 512 << 10, // Beyond `ulimit -l`, by the default of kernel.perf_event_mlock_kb.
    MIN_RING_BYTES = 256 << 10,
    MAX_BYTES_BESIDE_STACK = 2 << 10,
};

static size_t room_for_each_cpu(size_t cpu_count) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t locked = geteuid() == 0 ? MAX_BYTES : MIN(limit.rlim_cur, MAX_BYTES);
    size_t control_bytes = (size_t)TIER_COUNT * ARCH_PAGE_BYTES;
    return MIN(FREE_BYTES_A_CPU + excess(locked / cpu_count, control_bytes), MAX_BYTES_A_CPU);
}

static void close_tier(struct rings *rings, enum tier tier) {
    for (size_t index = 0; rings->of_tiers[tier] && index < rings->cpus.count; index++) {
        struct perf_ring *ring = &rings->of_tiers[tier][index];
        perf_ring_unmap(ring);
        if (ring->descriptor >= 0) close(ring->descriptor);
    }
    free(rings->of_tiers[tier]);
    rings->of_tiers[tier] = NULL;
}

// A ring belongs to an idle event of the runner's own, so it is there before the program and outlasts any
// thread.
static bool open_tier(struct rings *rings, enum tier tier, size_t size, struct error *cause) {
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .exclude_hv = true};
    perf_record_set_format(&owner, 0);
    struct perf_ring *all = rings->of_tiers[tier] = memory_zeroed(rings->cpus.count, sizeof *all);
    bool is_open = true;
    for (size_t index = 0; index < rings->cpus.count; index++) {
        all[index].descriptor = perf_open(&owner, 0, rings->cpus.items[index], -1, 0);
        if (all[index].descriptor < 0) is_open = perf_explain(errno, &owner, false, cause);
    }
    if (is_open && perf_rings_map(all, rings->cpus.count, size, cause)) return true;
    close_tier(rings, tier);
    return false;
}

// Each sample takes that much of a ring, so whole stacks are traded against the time that the runner may lag.
static uint32_t choose_stack_bytes(size_t ring_bytes) {
    return ring_bytes >= 4 << 20 ? 32 << 10 : ring_bytes >= 1 << 20 ? 16 << 10 : 8 << 10;
}

// A quarter for each tier. Where that holds too few samples for the finest to outlast a program's start, its
// part goes to the second, which must hold what comes in one time slice on a crowded CPU.
static size_t wanted_bytes(enum tier tier, size_t tier_count, size_t room) {
    bool is_scarce = room < MAX_BYTES_A_CPU / 2;
    if (tier == TIER_FREQUENCY) return tier_count > 1 ? MAX(room / TIER_COUNT, FREE_BYTES_A_CPU) : room;
    if (is_scarce && tier == TIER_EVERY) return 0;
    return (is_scarce && tier == TIER_THIRTY_FIRST ? 2 : 1) * room / TIER_COUNT;
}

bool rings_open(struct rings *rings, size_t tier_count, struct error *cause) {
    rings->cpus = cpus_online();
    size_t room = room_for_each_cpu(rings->cpus.count), left = room;
    for (enum tier tier = 0; tier < tier_count; tier++) {
        size_t size = MIN(wanted_bytes(tier, tier_count, room), left);
        if (size < MIN_RING_BYTES || !open_tier(rings, tier, size, cause)) return tier != TIER_FREQUENCY;
        left -= rings->of_tiers[tier]->size;
        rings->stack_bytes = choose_stack_bytes(rings->of_tiers[TIER_FREQUENCY]->size);
    }
    return true;
}

void rings_close(struct rings *rings) {
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) close_tier(rings, tier);
    VECTOR_FREE(&rings->cpus);
}

bool rings_was_full(const struct rings *rings, const struct perf_ring *ring, double fullness) {
    return (1 - fullness) * (double)ring->size <= rings->stack_bytes + MAX_BYTES_BESIDE_STACK;
}
