#include "transport/heap_table.h"

#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum {
    SHARE_OF_LIMIT = 64, // The cells take at most this part of `ulimit -v`.
    NAP_NS = 250 * 1000,
    NAPS_WITHOUT_PROGRESS = 16000,
    MAX_NAPS = 3 * NAPS_WITHOUT_PROGRESS,
    STOPPED_AFTER_NS = 1000 * 1000 * 1000,
};

struct wire_heap_table *_Atomic heap_table_in_use;

// Only for a thread that is in the pool. A change of user does not wait long for those, so it takes the other
// of the two.
static struct mapping {
    struct wire_heap_table *table;
    struct wire_free_group *groups;
    size_t groups_size;
} mappings[2], *_Atomic mapped;

static _Atomic uint64_t given_up_at;     // One more than the runner's progress when a wait was last in vain.
static _Atomic bool has_waited_for_pool; // In vain, and it has not been open since.

static size_t allowed_groups_size(void) {
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    SYS(prlimit64, 0, RLIMIT_AS, NULL, &space);
    size_t size = wire_heap_aligned(space.rlim_cur / SHARE_OF_LIMIT);
    return size < self.settings.frees_size ? size : self.settings.frees_size;
}

// Threads may go on counting there, so its addresses stay. In zeros they find their gates unknown.
static void replace_by_zeros(void *start, size_t size) {
    SYS(mmap, start, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
        -1, 0);
}

static void give_up(const struct mapping *old, bool loses_frees) {
    if (!old) return;
    struct wire_heap_table *table = old->table;
    uint64_t process_id = self.ticket.process_id, now_ns = state_now_ns();
    struct wire_heap_slot *slot =
        loses_frees ? wire_claim_heap_slot(table, process_id, now_ns, self.pid) : NULL;
    if (slot) slot->has_lost_frees = true;
    bool is_untold = loses_frees && !slot;
    WIRE_EACH_HEAP_SLOT (slot, table) {
        if (!slot->seal || slot->process_id != process_id) continue;
        if (is_untold) slot->has_lost_frees = true;
        wire_end_heap_slot(slot);
    }
    replace_by_zeros(table, sizeof *table);
    if (pool_is_idle())
        SYS(munmap, old->groups, old->groups_size);
    else
        replace_by_zeros(old->groups, old->groups_size);
}

// Other threads go on counting, so there is no moment without a table.
static void use(void *table, void *cells, size_t size) {
    SYS(madvise, table, sizeof(struct wire_heap_table), MADV_DONTDUMP);
    SYS(madvise, cells, size, MADV_DONTDUMP);
    struct mapping *old = mapped, *next = &mappings[old == mappings];
    *next = (struct mapping){table, cells, size};
    mapped = next;
    heap_table_in_use = table;
    give_up(old, false);
}

void heap_table_map(long pool_descriptor) {
    if (!self.settings.frees_size) return;
    size_t offset = wire_heap_table_offset(&self.settings), size = allowed_groups_size();
    size_t table_size = wire_frees_offset(&self.settings) - offset;
    long address =
        SYS(mmap, NULL, table_size + size, PROT_READ | PROT_WRITE, MAP_SHARED, pool_descriptor, offset);
    if (address < 0)
        heap_table_leave();
    else
        use((char *)address, (char *)address + table_size, size);
}

void heap_table_adopt(char *mapped_file) {
    if (!self.settings.frees_size) return;
    use(mapped_file + wire_heap_table_offset(&self.settings), mapped_file + wire_frees_offset(&self.settings),
        self.settings.frees_size);
    heap_table_follow_memory_limit();
}

void heap_table_leave(void) {
    heap_table_in_use = NULL;
    give_up(atomic_exchange(&mapped, NULL), true);
}

bool heap_table_exceeds_memory_limit(void) {
    const struct mapping *own = mapped;
    return own && allowed_groups_size() < own->groups_size;
}

void heap_table_follow_memory_limit(void) {
    struct mapping *own = mapped;
    if (!own) return;
    size_t size = allowed_groups_size();
    if (size < own->groups_size && SYS(munmap, (char *)own->groups + size, own->groups_size - size) == 0)
        own->groups_size = size;
}

void heap_table_fold(void) {
    const struct mapping *own = mapped;
    if (own) SYS(mremap, own->groups, own->groups_size, ARCH_PAGE_BYTES, 0);
}

void heap_table_unfold(void) {
    struct mapping *own = mapped;
    if (!own) return;
    SYS(munlock, own->table, sizeof *own->table);
    SYS(munlock, own->groups, ARCH_PAGE_BYTES);
    long address = SYS(mremap, own->groups, ARCH_PAGE_BYTES, own->groups_size, MREMAP_MAYMOVE);
    if (address < 0)
        own->groups_size = ARCH_PAGE_BYTES;
    else
        own->groups = (void *)address;
}

static bool nap(void) { return SYS(nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL) != -EPERM; }

// The pool is also closed while another thread resizes or trades it.
static struct wire_pool *enter_patiently(void) {
    struct wire_pool *pool = pool_enter();
    for (int naps = 0; !pool && !pool_has_ended() && !has_waited_for_pool && nap(); naps++) {
        if (naps == NAPS_WITHOUT_PROGRESS) has_waited_for_pool = true;
        pool = pool_enter();
    }
    if (!pool) pool = pool_enter();
    if (pool && has_waited_for_pool) has_waited_for_pool = false;
    return pool;
}

enum room { ROOM_NOW, ROOM_LATER, ROOM_NEVER };

// The runner's count is a round old, and a quarter of the cells is left for the blocks since.
static uint64_t most_blocks_for(size_t groups_size) {
    return groups_size / sizeof(struct wire_free_group) * (WIRE_UNITS_PER_GROUP * 3 / 4);
}

static enum room find_room(uint64_t live_blocks, uint64_t *progress) {
    if (!enter_patiently()) return ROOM_NEVER;
    const struct mapping *own = mapped;
    enum room room = ROOM_NEVER;
    if (own && own->table->live_blocks < most_blocks_for(self.settings.frees_size) &&
        live_blocks < most_blocks_for(own->groups_size)) {
        const struct wire_heap_table *table = own->table;
        bool must_slow_down = table->is_behind && self.settings.memory_interval != WIRE_INTERVAL_AUTOMATIC;
        room = must_slow_down || record_samples_are_crowded() ? ROOM_LATER : ROOM_NOW;
        *progress = table->progress;
    }
    pool_leave();
    return room;
}

bool heap_table_make_room(uint64_t live_blocks) {
    uint64_t progress = 0, earlier = 0;
    for (int naps = 0, idle_naps = 0;; naps++, idle_naps++, earlier = progress) {
        enum room room = find_room(live_blocks, &progress);
        if (room != ROOM_LATER || given_up_at == progress + 1) return room == ROOM_NOW;
        if (progress != earlier) idle_naps = 0;
        if (naps == MAX_NAPS || idle_naps == NAPS_WITHOUT_PROGRESS ||
            record_clock_runner_silence_ns() > STOPPED_AFTER_NS || !nap())
            given_up_at = progress + 1;
    }
}

static void raise_to(_Atomic uint64_t *word, uint64_t least) {
    for (uint64_t old = *word; old < least && !atomic_compare_exchange_weak(word, &old, least);) {
    }
}

static bool put_in_group(struct wire_free_group *group, const struct wire_free *freed) {
    for (uint64_t claimed = group->bits.claimed; ~claimed;) {
        uint64_t bit = ~claimed & (claimed + 1);
        claimed = atomic_fetch_or(&group->bits.claimed, bit);
        if (claimed & bit) continue;
        group->cells[__builtin_ctzll(bit)] = *freed;
        group->bits.ready |= bit;
        return true;
    }
    return false;
}

static bool put_in_any_group(const struct mapping *own, const struct wire_free *freed) {
    struct wire_heap_table *table = own->table;
    size_t count = own->groups_size / sizeof *own->groups, first = table->first_with_room;
    for (size_t step = 0; step < count; step++) {
        size_t index = first < count ? (first + step) % count : step;
        if (!put_in_group(&own->groups[index], freed)) continue;
        if (step) table->first_with_room = index;
        raise_to(&table->used_groups, index + 1);
        return true;
    }
    return false;
}

bool heap_table_send_free(struct wire_free *freed) {
    struct wire_pool *pool = enter_patiently();
    if (!pool) return pool_has_ended();
    freed->process_id = self.ticket.process_id;
    freed->time_ns = record_clock_stamp(pool);
    freed->checksum = wire_free_checksum(freed);

    // After a change of user in the meantime, the free may have gone to memory that the runner does not see.
    const struct mapping *own;
    bool is_sent;
    do {
        own = mapped;
        is_sent = !own || put_in_any_group(own, freed);
    } while (own != mapped);
    pool_leave();
    return is_sent;
}
