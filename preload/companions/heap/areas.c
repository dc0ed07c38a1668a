#include "companions/heap/areas.h"

#include "common/bare/sys.h"
#include "companions/heap/area_lock.h"
#include "companions/heap/tags.h"
#include "companions/heap/unseen.h"
#include "wire/disguise.h"

#include <sys/mman.h>

enum { SPARSE_CODE_BYTES = 32 << 20 }; // A JIT, such as V8's, opens all of its room for code at once.

enum { AUDITED_EACH_TICK = 16, MAX_UNKEPT = 1 << 15 };

static const struct host *host;
static _Atomic uint64_t last_serial;
static uint64_t last_inherited; // The blocks of areas up to this serial are a parent's.

static size_t size_of(struct range range) { return range.end - range.start; }

static struct range overlap_of(struct range one, struct range other) {
    return (struct range){one.start > other.start ? one.start : other.start,
                          one.end < other.end ? one.end : other.end};
}

static struct area *first_in(struct range range) {
    struct area *area = range.start < range.end ? area_tree_find_from(range.start) : NULL;
    return area && area->range.start < range.end ? area : NULL;
}

static bool is_kept(const struct area *area) { return area->block && area->serial > last_inherited; }

static bool has_room(void) {
    if (!host->is_refused(SYS_mmap) && area_tree_make_room()) return true;
    unseen_report(WIRE_UNSEEN_MANY_MAPPINGS, NULL);
    return false;
}

static void link_pieces(struct area *lower, struct area *upper) {
    if (lower) lower->upper_piece = upper;
    if (upper) upper->lower_piece = lower;
}

// Frees a part. Where that splits the area and there is no room for its upper end, that goes too: a block
// that is forgotten would stay a leak.
static void cut(struct area *area, struct range part) {
    struct area upper = *area;
    upper.range.start = part.end;
    bool has_lower = area->range.start < part.start, has_upper = part.end < area->range.end;
    if (has_lower && has_upper && !has_room()) {
        part.end = area->range.end;
        has_upper = false;
    }
    bool is_last = !has_lower && !has_upper && !area->lower_piece && !area->upper_piece;
    if (is_kept(area)) ledger_unmapped(area->block, part.start, size_of(part), is_last);
    if (!area->block) tags_on_unmapped(area->range, part);
    if (has_lower) {
        area->range.end = part.start;
        if (has_upper) {
            struct area *added = area_tree_add(&upper);
            link_pieces(added, area->upper_piece);
            link_pieces(area, added);
        }
    } else if (has_upper) {
        *area = upper;
    } else {
        link_pieces(area->lower_piece, area->upper_piece);
        area_tree_remove(area);
    }
}

// Returns whether any of it was, or came out of, a reservation.
static bool clear(struct range range, uint64_t up_to_serial) {
    bool was_reserved = false;
    range.end = page_end(range.end);
    for (struct area *area; (area = first_in(range));) {
        struct range part = overlap_of(area->range, range);
        was_reserved |= area->state != AREA_ALLOCATED;
        if (area->serial <= up_to_serial) cut(area, part);
        range.start = part.end;
    }
    return was_reserved;
}

// Whether it counts as allocated. The runner is told of writable memory that does not.
static bool is_usable(struct range range, int protection, bool may_be_sparse) {
    if (!(protection & PROT_WRITE)) return false;
    if (!may_be_sparse || size_of(range) < (protection & PROT_EXEC ? SPARSE_CODE_BYTES : WIRE_SPARSE_BYTES))
        return true;
    unseen_report(WIRE_UNSEEN_SPARSE, NULL);
    return false;
}

static void add(struct range range, enum area_state state, bool is_noreserve, struct ledger_site site) {
    if (!has_room()) return;
    struct area area = {
        .range = range, .serial = ++last_serial, .state = (uint8_t)state, .is_noreserve = is_noreserve};
    if (state != AREA_RESERVED) area.block = ledger_mapped(range.start, size_of(range), site);
    // One that is not kept only matters to a later mremap or mprotect, and is not worth much memory.
    if (area.block || state == AREA_RESERVED || area_tree_count() < MAX_UNKEPT) {
        area_tree_add(&area);
        if (!area.block && state != AREA_RESERVED) tags_on_mapped(range, site);
    }
}

uint64_t areas_last_serial(void) { return last_serial; }

void areas_unmap(struct range range, uint64_t up_to_serial) {
    uint64_t mask;
    if (!area_tree_count() || !area_lock_take(host, &mask)) return;
    clear(range, up_to_serial);
    area_lock_release(host, mask);
}

void areas_map_foreign(struct range range) { areas_unmap(range, UINT64_MAX); }

void areas_map(struct range range, int protection, int flags, struct ledger_site site) {
    uint64_t mask;
    if (!area_lock_take(host, &mask)) return;
    bool was_reserved = clear(range, UINT64_MAX) && flags & MAP_FIXED;
    enum area_state state = was_reserved ? AREA_COMMITTED : AREA_ALLOCATED;
    bool is_noreserve = flags & MAP_NORESERVE;
    add(range, is_usable(range, protection, is_noreserve) ? state : AREA_RESERVED, is_noreserve, site);
    area_lock_release(host, mask);
}

// The part of `range` that the area has, and with it those like it that follow without a gap.
static struct range stretch_from(const struct area *first, struct range range) {
    struct range stretch = overlap_of(first->range, range);
    for (const struct area *next; (next = first_in((struct range){stretch.end, range.end}));) {
        if (next->range.start != stretch.end || next->state != first->state) break;
        stretch.end = overlap_of(next->range, range).end;
    }
    return stretch;
}

// Memory that only loses the right to write, as compiled code does, keeps its contents and stays allocated.
// So does a guard page, unless it came out of a reservation.
void areas_protect(struct range range, int protection, struct ledger_site site) {
    bool commits = protection & PROT_WRITE;
    uint64_t mask;
    if ((!commits && protection != PROT_NONE) || !area_tree_count() || !area_lock_take(host, &mask)) return;
    range.end = page_end(range.end);
    for (const struct area *area; (area = first_in(range));) {
        struct range stretch = stretch_from(area, range);
        if (area->state == (commits ? AREA_RESERVED : AREA_COMMITTED)) {
            bool is_noreserve = area->is_noreserve;
            clear(stretch, UINT64_MAX);
            add(stretch,
                is_usable(stretch, protection, is_noreserve || protection & PROT_EXEC) ? AREA_COMMITTED
                                                                                       : AREA_RESERVED,
                is_noreserve, site);
        }
        range.start = stretch.end;
    }
    area_lock_release(host, mask);
}

bool areas_find(uintptr_t address, struct area *copy) {
    uint64_t mask;
    if (!area_tree_count() || !area_lock_take(host, &mask)) return false;
    const struct area *area = first_in((struct range){address, address + 1});
    if (area) *copy = *area;
    area_lock_release(host, mask);
    return area;
}

void areas_map_like(struct range range, const struct area *model, struct ledger_site site) {
    uint64_t mask;
    if (!area_lock_take(host, &mask)) return;
    clear(range, UINT64_MAX);
    add(range, is_usable(range, PROT_WRITE, model->is_noreserve) ? model->state : AREA_RESERVED,
        model->is_noreserve, site);
    area_lock_release(host, mask);
}

// With MS_ASYNC the kernel does nothing but look for holes.
static bool has_hole(uintptr_t start, uintptr_t end) {
    return SYS(msync, start, end - start, MS_ASYNC) == -ENOMEM;
}

// From the start of the first hole in these pages to the end of the last.
static struct range span_of_holes(struct range pages) {
    uintptr_t whole = pages.start, holed = pages.end;
    while (holed - whole > ARCH_PAGE_BYTES) {
        uintptr_t middle = page_start(whole + (holed - whole) / 2);
        *(has_hole(whole, middle) ? &holed : &whole) = middle;
    }
    struct range span = {whole, pages.end};
    for (holed = span.start; span.end - holed > ARCH_PAGE_BYTES;) {
        uintptr_t middle = page_start(holed + (span.end - holed) / 2);
        *(has_hole(middle, span.end) ? &holed : &span.end) = middle;
    }
    return span;
}

// Frees what was unmapped where no hook saw it, as in inline assembly. Looks at up to `count` areas from an
// address on, and returns where to go on.
static uintptr_t audit(uintptr_t from, unsigned count) {
    if (host->is_refused(SYS_msync)) return 0;
    for (struct area *area; count--;) {
        if (!(area = area_tree_find_from(from))) return 0;
        struct range pages = {area->range.start, from = page_end(area->range.end)};
        if (is_kept(area) && has_hole(pages.start, pages.end))
            cut(area, overlap_of(area->range, span_of_holes(pages)));
    }
    return from;
}

static void after_tick(void) {
    static uintptr_t disguised_next;
    uint64_t mask;
    if (!area_tree_count() || !area_lock_try(host, &mask)) return;
    disguised_next = wire_disguise(audit(wire_disguise(disguised_next), AUDITED_EACH_TICK));
    area_lock_release(host, mask);
}

static void before_exit(void) {
    uint64_t mask;
    if (!area_tree_count() || !area_lock_take(host, &mask)) return;
    audit(0, area_tree_count());
    area_lock_release(host, mask);
}

// Either the area was unmapped unseen, or the program has lent it to the allocator.
static void on_large_block(uintptr_t address, size_t size) {
    areas_map_foreign((struct range){page_start(address), address + size});
}

// The child keeps the areas, since it may commit or resize them.
static void on_fork_in_child(void) {
    if (area_lock_reset()) area_tree_clear();
    last_inherited = last_serial;
}

void areas_start(const struct host *given) {
    static const struct host_subscriber subscriber = {
        .on_fork_in_child = on_fork_in_child, .after_tick = after_tick, .before_exit = before_exit};
    host = given;
    host->subscribe(&subscriber);
    ledger_watch_large_blocks(on_large_block);
}
