#include "metrics/heap/overflow.h"

#include "metrics/heap/rows.h"

#include <math.h>
#include <sys/param.h>

enum {
    START_DEPTH = 3, // clone, start_thread, and the routine.
    MOST_WAITING = 16384,
};

// A hash of its name, or zero where the stack is too short.
static uint64_t routine_of(struct heaps *heaps, stack_handle stack) {
    struct catalog *catalog = heaps->context->catalog;
    location_handle outermost[START_DEPTH] = {0};
    size_t depth = 0;
    for (const struct stack_node *node; stack; stack = node->caller) {
        node = stacks_node(catalog_stacks(catalog), stack);
        outermost[depth++ % START_DEPTH] = node->location;
    }
    if (depth < START_DEPTH) return 0;
    return map_key_of_string(0, catalog_describe(catalog, outermost[depth % START_DEPTH]).frames->function)
        .first;
}

static struct routines *routines_of_like(const struct account *account) {
    bool is_first = account->thread->tid == account->thread->program->process->own_pid;
    return is_first ? &account->siblings->of_first_threads : &account->siblings->of_other_threads;
}

static void note_routine(struct heaps *heaps, const struct account *account) {
    struct routines *routines = routines_of_like(account);
    uint64_t routine = routine_of(heaps, account->last_stack);
    if (!routine) return;
    routines->are_several |= routines->last && routines->last != routine;
    routines->last = routine;
}

// Zero where it is unknown.
static uint64_t find_routine(struct heaps *heaps, const struct account *account) {
    if (account->last_stack) return routine_of(heaps, account->last_stack);
    const struct routines *routines = routines_of_like(account);
    return routines->are_several ? 0 : routines->last;
}

void overflow_give(struct heaps *heaps, struct account *account) {
    note_routine(heaps, account);
    if (!account->is_far_off) return;
    VECTOR_EACH (each, &account->open)
        EACH_UNIT (unit) {
            const struct block *block = *each;
            __auto_type waiting = &account->siblings->overflow[unit];
            int64_t value =
                llround(block->weight * (unit == BYTES ? (double)block->size : 1)) - block->amounts[unit];
            if (value > 0 && block->stack && waiting->count < MOST_WAITING)
                VECTOR_PUSH(waiting, {routine_of(heaps, block->stack), block->scope, block->stack,
                                      block->is_temporary, value});
        }
}

static void put(struct heaps *heaps, const struct row *label, enum row_kind kind,
                const struct overflow *overflow, enum unit unit, int64_t value) {
    struct row *row = rows_create(kind, label->thread, overflow->stack, overflow->scope);
    row->start_ns = label->start_ns;
    row->time_ns = label->time_ns;
    rows_add(heaps, row, unit, value, (double)value * (double)value);
    rows_release(heaps, row);
}

void overflow_take(struct heaps *heaps, struct account *account) {
    struct row *label = account->unsampled;
    uint64_t routine = label ? find_routine(heaps, account) : 0;
    if (!routine) return;
    EACH_UNIT (unit) {
        __auto_type waiting = &account->siblings->overflow[unit];
        for (size_t index = waiting->count;
             index-- > 0 && label->cells[unit].value > account->unkept[unit];) {
            struct overflow *overflow = &waiting->items[index];
            if (overflow->routine != routine) continue;
            int64_t value = MIN(overflow->value, label->cells[unit].value - account->unkept[unit]);
            rows_add(heaps, label, unit, -value, 0);
            put(heaps, label, ROW_ALLOCATED, overflow, unit, value);
            if (unit == CALLS && overflow->is_temporary)
                put(heaps, label, ROW_TEMPORARY, overflow, unit, value);
            overflow->value -= value;
            if (!overflow->value) *overflow = waiting->items[--waiting->count];
        }
    }
}
