#include "metrics/heap/slices.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/heap/block.h"
#include "metrics/heap/rows.h"
#include "metrics/heap/runs.h"

#include <string.h>
#include <sys/param.h>

// A slice is as long as the rows of the last one have paid for, or a part of the run so far, within bounds.
#define SLICES_PER_RUN 200
#define SHORTEST_SLICE_NS (10 * NS_PER_MS) // A silence as long ends any slice.
#define LONGEST_SLICE_NS (100 * NS_PER_MS)
#define WAIT_FOR_FREES_NS (10 * NS_PER_MS) // Which can lower a rise: see block_limit_level.
#define NS_PER_ROW (4 * NS_PER_MS)

// The level has moved far: by this part of its highest value, and by at least so many bytes.
enum { FAR_PART = 32, FAR_BYTES = 4 << 20, MOST_FAR_CUTS = 8 };

struct slice {
    struct change *first, *end;
};

// A level since the start of a slice.
struct course {
    int64_t level, highest;
    struct change *at_highest; // NULL for the start.
};

void slices_log(struct heaps *heaps, struct change change) {
    __auto_type log = &heaps->slices.log;
    if (log->count) change.time_ns = MAX(change.time_ns, log->items[log->count - 1].time_ns);
    change.block->references++;
    VECTOR_PUSH(log, change);
}

void slices_end_here(struct heaps *heaps) {
    if (heaps->slices.log.count) heaps->slices.log.items[heaps->slices.log.count - 1].ends_slice = true;
    slices_cut_all(heaps);
}

static int64_t bytes_of(const struct change *change) {
    if (change->kind == CHANGE_SHRUNK) return change->bytes;
    return change->kind == CHANGE_ALLOCATED ? block_held_bytes(change->block)
                                            : -block_live_bytes(change->block);
}

static void follow(struct course *course, struct change *change) {
    course->level += bytes_of(change);
    if (course->level > course->highest) *course = (struct course){course->level, course->level, change};
}

static void cut_at_highest(const struct course *course) {
    if (course->at_highest) course->at_highest->is_cut = true;
}

static void cut_at_peaks(struct slice slice) {
    struct course tree = {0};
    struct map courses = {0}; // By process.
    for (struct change *change = slice.first; change < slice.end; change++) {
        struct map_key key = MAP_KEY(change->block->account->thread->program->process, 0);
        struct course *course = map_get_pointer(&courses, key);
        if (!course) map_put_pointer(&courses, key, course = memory_zeroed(1, sizeof *course));
        follow(course, change);
        follow(&tree, change);
    }
    cut_at_highest(&tree);
    MAP_EACH (entry, &courses) {
        cut_at_highest(entry->pointer);
        free(entry->pointer);
    }
    map_free(&courses);
}

static void cut_at_far_moves(struct slices *slices, struct slice slice) {
    int64_t stored = slices->level;
    unsigned count = 0;
    for (struct change *change = slice.first; change < slice.end; change++) {
        slices->level += bytes_of(change);
        slices->highest = MAX(slices->highest, slices->level);
        bool is_far = llabs(slices->level - stored) >= MAX(slices->highest / FAR_PART, FAR_BYTES);
        change->is_cut |= is_far && !change->is_cut && count++ < MOST_FAR_CUTS;
        if (change->is_cut) stored = slices->level;
    }
}

static struct row *row_for(struct map *rows, enum row_kind kind, const struct change *change) {
    const struct block *block = change->block;
    uint64_t words[] = {(uintptr_t)block->account->thread, (uintptr_t)block->scope, block->stack};
    struct map_key key = map_key_of_bytes(kind, words, sizeof words);
    struct row *row = map_get_pointer(rows, key);
    if (!row) {
        row = rows_create(kind, block->account->thread, block->stack, block->scope);
        if (kind != ROW_LEVEL) row->start_ns = change->time_ns;
        map_put_pointer(rows, key, row);
    }
    row->time_ns = change->time_ns;
    return row;
}

static void add_change(struct heaps *heaps, struct map *sums, struct map *levels,
                       const struct change *change) {
    struct block *block = change->block;
    struct row *level = row_for(levels, ROW_LEVEL, change);
    if (change->kind == CHANGE_SHRUNK) {
        rows_add(heaps, level, BYTES, change->bytes, 0);
    } else if (change->kind == CHANGE_ALLOCATED) {
        struct row *allocated = row_for(sums, ROW_ALLOCATED, change);
        runs_guess_life(heaps, block);
        block_add_to_row(heaps, block, PART_RISE, level);
        block_add_to_row(heaps, block, PART_ALLOCATED, allocated);
        runs_on_rise(heaps, block, allocated, level);
    } else {
        struct row *temporary = block->is_temporary ? row_for(sums, ROW_TEMPORARY, change) : NULL;
        block_add_to_row(heaps, block, PART_FALL, level);
        if (temporary) block_add_to_row(heaps, block, PART_TEMPORARY, temporary);
        runs_on_fall(heaps, block, temporary, level);
    }
}

// A level's rows get that time. Returns how many will be stored.
static size_t finish_rows(struct heaps *heaps, struct map *rows, uint64_t cut_ns) {
    size_t count = 0;
    MAP_EACH (entry, rows) {
        struct row *row = entry->pointer;
        if (row->kind == ROW_LEVEL) row->time_ns = cut_ns;
        count += row->count || row->cells[BYTES].value;
        rows_release(heaps, row);
    }
    map_free(rows);
    return count;
}

static void make_rows(struct heaps *heaps, struct slice slice) {
    struct slices *slices = &heaps->slices;
    slice.end[-1].is_cut = true;
    cut_at_peaks(slice);
    cut_at_far_moves(slices, slice);

    struct map sums = {0}, levels = {0};
    size_t row_count = 0;
    for (struct change *change = slice.first; change < slice.end; change++) {
        add_change(heaps, &sums, &levels, change);
        block_release(heaps, change->block);
        if (!change->is_cut) continue;
        slices->last_cut_ns = MAX(change->time_ns, slices->last_cut_ns + 1); // Readers join equal times.
        row_count += finish_rows(heaps, &levels, slices->last_cut_ns);
    }
    row_count += finish_rows(heaps, &sums, 0);
    uint64_t run_ns = excess(slices->last_cut_ns, heaps->context->model->run->start_ns);
    slices->length_ns = MIN(MAX(row_count * NS_PER_ROW, run_ns / SLICES_PER_RUN), LONGEST_SLICE_NS);
}

// The slice that begins there. It is empty if it is not over, unless `takes_part`.
static struct slice find_slice(const struct heaps *heaps, struct change *first, bool takes_part) {
    const struct slices *slices = &heaps->slices;
    struct change *log_end = slices->log.items + slices->log.count, *next = first;
    uint64_t end_ns = first->time_ns + MAX(slices->length_ns, SHORTEST_SLICE_NS);
    if (!takes_part && heaps->context->model->now_ns < end_ns + WAIT_FOR_FREES_NS)
        return (struct slice){first, first};
    while (next < log_end && next->time_ns < end_ns) {
        if (!next->block->stack) return (struct slice){first, takes_part ? next : first};
        next++;
        if (next[-1].ends_slice || (next < log_end && next->time_ns - next[-1].time_ns >= SHORTEST_SLICE_NS))
            break;
    }
    return (struct slice){first, next};
}

static void cut(struct heaps *heaps, bool takes_part) {
    __auto_type log = &heaps->slices.log;
    size_t done = 0;
    while (done < log->count) {
        struct slice slice = find_slice(heaps, log->items + done, takes_part);
        if (slice.first == slice.end) break;
        make_rows(heaps, slice);
        done += (size_t)(slice.end - slice.first);
    }
    if (!done) return;
    log->count -= done;
    memmove(log->items, log->items + done, log->count * sizeof *log->items);
}

void slices_cut_due(struct heaps *heaps) { cut(heaps, false); }

void slices_cut_all(struct heaps *heaps) { cut(heaps, true); }

void slices_free(struct heaps *heaps) {
    VECTOR_EACH (change, &heaps->slices.log) block_release(heaps, change->block);
    VECTOR_FREE(&heaps->slices.log);
}
