// Locks by how long they were waited for, each with the stacks that waited and those that held it. What
// threads merely idled on comes after.
#include "output/views/views.h"

#include "base/text.h"
#include "domain/gil.h"
#include "output/stack_text.h"
#include "query/call_tree.h"
#include "query/waits.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

// In text, so many stacks of each role are shown, for so many locks of each sort.
enum { STACKS_SHOWN = 3, LOCKS_WITH_STACKS = 10 };

typedef VECTOR(struct bucket) bucket_list;

struct lock {
    uint32_t id;
    struct bucket sum; // With its kind.
    int64_t held_ns;
    bucket_list waiters, holders; // By stack.
};

struct output {
    const struct request *request;
    struct table table;
    bool has_many_processes;
};

static int compare_longest_first(const void *left_item, const void *right_item) {
    const struct bucket *left = left_item, *right = right_item;
    return left->amount.value != right->amount.value ? COMPARE(right->amount.value, left->amount.value)
                                                     : COMPARE(left->stack_id, right->stack_id);
}

static bool is_idle(const struct lock *lock) { return !wait_is_contention(lock->sum.wait_kind); }

static int compare_worst_first(const void *left_item, const void *right_item) {
    const struct lock *left = left_item, *right = right_item;
    if (is_idle(left) != is_idle(right)) return COMPARE(is_idle(left), is_idle(right));
    return left->sum.amount.value != right->sum.amount.value
               ? COMPARE(right->sum.amount.value, left->sum.amount.value)
               : COMPARE(left->id, right->id);
}

// An object that is both contended and idled on, as one of Python's may be, has two rows.
static size_t count_rows(const struct report *report) { return 2 * report->profile.locks.count; }

static struct lock *sum_locks(const struct report *report) {
    struct lock *locks = memory_zeroed(count_rows(report), sizeof *locks);

    // A futex is known for a lock only after its first wait.
    bool *is_futex_lock = memory_zeroed(report->profile.locks.count + 1, sizeof *is_futex_lock);
    VECTOR_EACH (bucket, &report->buckets)
        is_futex_lock[bucket->lock_id] |= bucket->wait_kind == WAIT_FUTEX_LOCK;
    struct groups lines = groups_build(report, KEY_LINE);
    struct call_tree tree = call_tree_build(&lines);
    struct map numbers = {0};
    VECTOR_EACH (bucket, &report->buckets) {
        enum wait_kind kind = bucket->wait_kind == WAIT_FUTEX && is_futex_lock[bucket->lock_id]
                                  ? WAIT_FUTEX_LOCK
                                  : bucket->wait_kind;
        bool holds = kind == WAIT_HOLD;
        struct lock *lock = &locks[2 * (size_t)(bucket->lock_id - 1) + (!holds && !wait_is_contention(kind))];
        if (!holds) lock->sum.wait_kind = (uint8_t)kind;
        bucket_list *list = holds ? &lock->holders : &lock->waiters;
        struct map_key key = MAP_KEY(
            (uint64_t)bucket->lock_id << 32 | tree.leaves[bucket - report->buckets.items], bucket->wait_kind);
        if (map_get(&numbers, key)) {
            bucket_add(&list->items[map_get(&numbers, key) - 1], bucket);
        } else {
            VECTOR_PUSH(list, *bucket);
            map_put(&numbers, key, list->count);
        }
        if (holds)
            lock->held_ns += bucket->amount.value;
        else
            bucket_add(&lock->sum, bucket);
        lock->id = bucket->lock_id;
    }
    free(is_futex_lock);
    map_free(&numbers);
    call_tree_free(&tree);
    groups_free(&lines);
    for (struct lock *lock = locks; lock < locks + count_rows(report); lock++) {
        VECTOR_SORT(&lock->waiters, compare_longest_first);
        VECTOR_SORT(&lock->holders, compare_longest_first);
    }
    qsort(locks, count_rows(report), sizeof *locks, compare_worst_first);
    return locks;
}

struct line {
    const char *role;
    int64_t value_ns, whole_ns;
    const struct bucket *bucket;
};

static void add_line(struct output *output, const struct lock *lock, const char *name, struct line line) {
    const struct report *report = output->request->report;
    const struct lock_row *row = PROFILE_ROW(&report->profile, locks, lock->id);
    uint32_t process_id = PROFILE_ROW(&report->profile, programs, row->program_id)->process_id;
    struct table *table = &output->table;
    bool is_lock = line.bucket == &lock->sum, holds = line.bucket->wait_kind == WAIT_HOLD;
    bool is_text = output->request->page.format == PAGE_TEXT;
    const char *kind = waits_kind_name(lock->sum.wait_kind);
    TABLE_ADD_CELLS(
        table, NUMBER_CELL(line.value_ns), SHARE_CELL(line.value_ns, line.whole_ns),
        is_lock ? SHARE_CELL(line.value_ns, line.whole_ns) : BLANK_CELL,
        holds ? BLANK_CELL : NUMBER_CELL(line.bucket->wait_count),
        holds ? BLANK_CELL : NUMBER_CELL(line.bucket->longest_ns),
        is_lock || !is_text ? NUMBER_CELL(PROFILE_ROW(&report->profile, processes, process_id)->pid)
                            : BLANK_CELL,
        is_lock || !is_text ? TEXT_CELL(kind) : BLANK_CELL, NUMBER_CELL(is_idle(lock)), TEXT_CELL(line.role),
        TEXT_CELL(name), TEXT_CELL(table_keep(table, memory_format("0x%" PRIx64, row->address))),
        is_lock || is_text ? BLANK_CELL
                           : TEXT_CELL(table_keep(table, stack_text_folded(report, line.bucket->stack_id))));
    char *callers = is_lock || !is_text ? NULL : stack_text_place(report, line.bucket->stack_id);
    TABLE_ADD_CELLS(
        table,
        callers ? MARKED_CELL(
                      table_keep(table, memory_format("%s %s", holds ? "held by  " : "waited in", callers)),
                      NULL, 1)
                : TEXT_CELL(name));
    free(callers);
}

static void add_stacks(struct output *output, const struct lock *lock, const char *name,
                       const bucket_list *list, const char *role) {
    size_t count = output->request->page.format == PAGE_TEXT ? MIN(list->count, STACKS_SHOWN) : list->count;

    // Holders measure the same waiting from their side, but a filter may have left out some of its waiters.
    double scale =
        list == &lock->holders ? MIN(1, (double)lock->sum.amount.value / (double)MAX(lock->held_ns, 1)) : 1;
    for (const struct bucket *bucket = list->items; count && bucket < list->items + count; bucket++)
        add_line(output, lock, name,
                 (struct line){role, (int64_t)((double)bucket->amount.value * scale), lock->sum.amount.value,
                               bucket});
    if (count < list->count)
        table_add_remark(&output->table,
                         memory_format("(and %s more)", text_count((int64_t)(list->count - count)).text), 1);
}

// Many of Java's locks have one class, and so one name.
static char *name_of(const struct report *report, const struct lock *lock) {
    const struct lock_row *row = PROFILE_ROW(&report->profile, locks, lock->id);
    if (lock->sum.wait_kind != WAIT_RUNTIME_LOCK || !row->name || !row->stack_id ||
        strcmp(row->name, LOCK_NAME_GIL) == 0)
        return stack_text_lock(report, lock->id);
    char *callers = stack_text_place(report, row->stack_id), *further = strstr(callers, " < ");
    if (further) *further = '\0';
    char *name = memory_format("%s, first used in %s", row->name, callers);
    free(callers);
    return name;
}

// Returns how many there are.
static size_t add_sort(struct output *output, const struct lock *locks, bool idle) {
    const struct request *request = output->request;
    const struct lock *end = locks + count_rows(request->report);
    int64_t whole_ns = 0;
    for (const struct lock *lock = locks; lock < end; lock++)
        if (is_idle(lock) == idle) whole_ns += lock->sum.amount.value;
    table_add_fact(&output->table, idle ? "idle_seconds" : "contention_seconds", COLUMN_DURATION,
                   NUMBER_CELL(whole_ns));
    size_t count = 0, limit = request->page.row_limit ? request->page.row_limit : SIZE_MAX;
    for (const struct lock *lock = locks; lock < end; lock++) {
        if (is_idle(lock) != idle || !lock->sum.amount.value || count++ >= limit) continue;
        if (idle && count == 1)
            table_add_heading(
                &output->table,
                memory_copy_string("Idle waiting, for something to happen rather than for a lock:"));
        const char *name = table_keep(&output->table, name_of(request->report, lock));
        add_line(output, lock, name, (struct line){"lock", lock->sum.amount.value, whole_ns, &lock->sum});
        if (request->page.format == PAGE_TEXT && count > LOCKS_WITH_STACKS) continue;
        add_stacks(output, lock, name, &lock->waiters, "waiter");
        if (idle) continue;
        add_stacks(output, lock, name, &lock->holders, "holder");
        if (!lock->holders.count)
            table_add_remark(&output->table, memory_copy_string("(no holder was seen)"), 1);
    }
    if (count > limit)
        table_add_note(&output->table,
                       memory_format("Not shown: %s more %s.", text_count((int64_t)(count - limit)).text,
                                     idle ? "for idle waiting" : "contended"));
    return count;
}

bool locks_print(const struct request *request) {
    const struct profile *profile = &request->report->profile;
    struct output output = {.request = request, .table = table_for(request->report)};
    PROFILE_EACH (lock, profile, locks)
        output.has_many_processes |= lock->program_id != profile->locks.items[0].program_id;
    TABLE_ADD_COLUMNS(&output.table, COLUMN("Wait", "wait_seconds", DURATION),
                      COLUMN("%", "wait_percent", SHARE), BAR_COLUMN, COLUMN("Count", "count", INTEGER),
                      COLUMN("Longest", "longest_seconds", FINE_DURATION),
                      OPTIONAL_COLUMN(output.has_many_processes ? "PID" : NULL, "pid", INTEGER),
                      COLUMN("Kind", "kind", TEXT), COLUMN(NULL, "is_idle", FLAG), COLUMN(NULL, "role", TEXT),
                      COLUMN(NULL, "lock", TEXT), COLUMN(NULL, "address", TEXT), COLUMN(NULL, "stack", TEXT),
                      COLUMN("Lock", NULL, TEXT));
    struct lock *locks = sum_locks(request->report);
    if (!add_sort(&output, locks, false))
        table_add_note(
            &output.table,
            memory_copy_string(
                "No call found its lock taken. A wait on a condition includes taking its mutex again."));
    add_sort(&output, locks, true);
    struct page unlimited = request->page;
    unlimited.row_limit = 0;
    table_print(&output.table, &unlimited);
    table_free(&output.table);
    for (struct lock *lock = locks; lock < locks + count_rows(request->report); lock++) {
        VECTOR_FREE(&lock->waiters);
        VECTOR_FREE(&lock->holders);
    }
    free(locks);
    return true;
}
