#include "metrics/heap/rows.h"

#include "base/memory.h"
#include "model/threads.h"

struct row *rows_create(enum row_kind kind, struct thread *thread, stack_handle stack,
                        const struct scope *scope) {
    thread->references++;
    struct row row = {.kind = kind, .stack = stack, .thread = thread, .scope = scope, .references = 1};
    return memory_copy(&row, sizeof row);
}

void rows_release(struct heaps *heaps, struct row *row) {
    if (!row || --row->references) return;
    struct sink *sink = heaps->context->sink;
    EACH_UNIT (unit)
        if (row->cells[unit].is_put) sink->forget(sink, &row->cells[unit]);
    model_release_thread(heaps->context->model, row->thread);
    free(row);
}

void rows_add(struct heaps *heaps, struct row *row, enum unit unit, int64_t value, double squares) {
    struct row_cell *cell = &row->cells[unit];
    cell->value += value;
    cell->squares += squares;
    cell->has_changed = true;
    if (row->is_listed) return;
    row->is_listed = true;
    row->references++;
    VECTOR_PUSH(&heaps->changed_rows, row);
}

static void put_cell(struct heaps *heaps, struct row *row, enum unit unit) {
    struct sink *sink = heaps->context->sink;
    struct row_cell *cell = &row->cells[unit];
    if (!cell->value && !row->count && cell->squares == 0) {
        if (cell->is_put) sink->drop_sample(sink, cell);
        cell->is_put = false;
        return;
    }
    cell->is_put |= row->references > 1;
    sink->put_sample(sink,
                     &(struct sample){.metric = heaps->metrics[row->kind][unit],
                                      .value = cell->value,
                                      .thread = threads_publish(heaps->context->model, row->thread),
                                      .stack = row->stack,
                                      .scope = row->scope,
                                      .kind = row->kind == ROW_UNSAMPLED ? SAMPLE_CLOCK : SAMPLE_MEASURED,
                                      .time_ns = row->time_ns,
                                      .start_ns = row->start_ns,
                                      .count = row->count,
                                      .squares = cell->squares,
                                      .provisional_key = cell->is_put ? cell : NULL});
}

void rows_put_changed(struct heaps *heaps) {
    VECTOR_EACH (row, &heaps->changed_rows)
        EACH_UNIT (unit) {
            if ((*row)->cells[unit].has_changed && heaps->metrics[(*row)->kind][unit])
                put_cell(heaps, *row, unit);
            (*row)->cells[unit].has_changed = false;
        }
    rows_drop_changed(heaps);
}

void rows_drop_changed(struct heaps *heaps) {
    VECTOR_EACH (row, &heaps->changed_rows) {
        (*row)->is_listed = false;
        rows_release(heaps, *row);
    }
    VECTOR_FREE(&heaps->changed_rows);
}
