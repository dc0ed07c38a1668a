#include "store/sink/object_rows.h"

#include "base/memory.h"

#include <sys/param.h>

void object_rows_free(struct object_rows *rows) {
    MAP_EACH (entry, &rows->thread_states) free(entry->pointer);
    map_free(&rows->thread_states);
    map_free(&rows->ids);
}

uint32_t object_rows_remember(struct object_rows *rows, const void *object, uint32_t id) {
    if (id) map_put(&rows->ids, MAP_KEY(object, 0), id);
    return id;
}

void object_rows_forget(struct object_rows *rows, const void *object) {
    map_remove(&rows->ids, MAP_KEY(object, 0));
    free(map_get_pointer(&rows->thread_states, MAP_KEY(object, 0)));
    map_remove(&rows->thread_states, MAP_KEY(object, 0));
}

static int64_t end_time(const struct object_rows *rows, uint64_t end_ns) {
    return end_ns ? object_rows_time(rows, end_ns) : ROW_UNKNOWN;
}

// Live processes are put after their parents, so a parent without a row had ended before this profile began.
static uint32_t parent_id(const struct object_rows *rows, const struct process *process) {
    if (process->is_main) return 0;
    uint32_t id = process->parent ? object_rows_find(rows, process->parent) : 0;
    return id ? id : rows->main_process_id;
}

uint32_t object_rows_put_process(struct object_rows *rows, const struct process *process) {
    struct process_row row = {.id = object_rows_find(rows, process),
                              .run_id = rows->run_id,
                              .parent_id = parent_id(rows, process),
                              .pid = process->pid,
                              .start_ns = object_rows_time(rows, process->start_ns),
                              .end_ns = end_time(rows, process->end_ns),
                              .status = process->status == STATUS_UNKNOWN ? ROW_UNKNOWN : process->status,
                              .cpu_ns =
                                  process->is_settled ? (int64_t)process->account.booked_ns : ROW_UNKNOWN,
                              .state = process->state};
    writer_put_process(rows->writer, &row);
    if (process->is_main) rows->main_process_id = row.id;
    return object_rows_remember(rows, process, row.id);
}

uint32_t object_rows_put_program(struct object_rows *rows, const struct program *program) {
    uint32_t process_id = object_rows_find(rows, program->process);
    struct program_row row = {.id = object_rows_find(rows, program),
                              .process_id =
                                  process_id ? process_id : object_rows_put_process(rows, program->process),
                              .name = program->name,
                              .command = program->command,
                              .title = program->title.text,
                              .not_sampled = program->not_sampled,
                              .start_ns = object_rows_time(rows, program->start_ns)};
    writer_put_program(rows->writer, &row);
    return object_rows_remember(rows, program, row.id);
}

static uint32_t program_id(struct object_rows *rows, const struct program *program) {
    uint32_t id = object_rows_find(rows, program);
    return id ? id : object_rows_put_program(rows, program);
}

uint32_t object_rows_put_thread(struct object_rows *rows, const struct thread *thread) {
    struct thread_row row = {.id = object_rows_find(rows, thread),
                             .in_step_ns =
                                 thread->in_step_ns ? MAX(object_rows_time(rows, thread->in_step_ns), 1) : 0,
                             .program_id = program_id(rows, thread->program),
                             .name = thread_name(thread),
                             .tid = thread->tid,
                             .start_ns = object_rows_time(rows, thread->start_ns),
                             .end_ns = end_time(rows, thread->end_ns),
                             .cpu_ns = thread->cpu_ns ? (int64_t)thread->cpu_ns : ROW_UNKNOWN};
    const struct thread_states *states = map_get_pointer(&rows->thread_states, MAP_KEY(thread, 0));
    if (states) {
        row.has_states = true;
        row.running_ns = states->running_ns;
        row.waiting_ns = states->waiting_ns;
        row.ready_ns = states->ready_ns;
        row.unobserved_ns = states->unobserved_ns;
    }
    writer_put_thread(rows->writer, &row);
    return object_rows_remember(rows, thread, row.id);
}

// They are part of the thread's row, which is written again when the thread ends.
void object_rows_put_states(struct object_rows *rows, const struct thread *thread,
                            const struct thread_states *states) {
    free(map_get_pointer(&rows->thread_states, MAP_KEY(thread, 0)));
    map_put_pointer(&rows->thread_states, MAP_KEY(thread, 0), memory_copy(states, sizeof *states));
    object_rows_put_thread(rows, thread);
}

uint32_t object_rows_put_task(struct object_rows *rows, const struct task *task) {
    struct task_row row = {.id = object_rows_find(rows, task),
                           .run_id = rows->run_id,
                           .kind = task->kind,
                           .domain = task->domain,
                           .name = task->name,
                           .count = task->count,
                           .elapsed_ns = task->elapsed_ns,
                           .min_ns = task->min_ns,
                           .max_ns = task->max_ns,
                           .value = task->value};
    writer_put_task(rows->writer, &row);
    return object_rows_remember(rows, task, row.id);
}

uint32_t object_rows_put_lock(struct object_rows *rows, const struct lock *lock) {
    struct lock_row row = {.id = object_rows_find(rows, lock),
                           .program_id = program_id(rows, lock->program),
                           .stack_id = code_rows_stack_id(rows->code, lock->stack),
                           .address = lock->address,
                           .name = lock->name,
                           .is_initialiser = lock->is_initialiser};
    writer_put_lock(rows->writer, &row);
    return object_rows_remember(rows, lock, row.id);
}

uint32_t object_rows_put_data_object(struct object_rows *rows, const struct data_object *object) {
    struct data_object_row row = {.id = object_rows_find(rows, object),
                                  .stack_id = code_rows_stack_id(rows->code, object->stack),
                                  .kind = object->kind,
                                  .name = object->name,
                                  .path = object->path,
                                  .address = (int64_t)object->address,
                                  .size = (int64_t)object->size,
                                  .block_size = (int64_t)object->block_size};
    writer_put_data_object(rows->writer, &row);
    return object_rows_remember(rows, object, row.id);
}

uint32_t object_rows_thread_id(struct object_rows *rows, const struct thread *thread) {
    uint32_t id = object_rows_find(rows, thread);
    return id || !thread ? id : object_rows_put_thread(rows, thread);
}

uint32_t object_rows_task_id(struct object_rows *rows, const struct task *task) {
    uint32_t id = object_rows_find(rows, task);
    return id || !task ? id : object_rows_put_task(rows, task);
}

uint32_t object_rows_lock_id(struct object_rows *rows, const struct lock *lock) {
    uint32_t id = object_rows_find(rows, lock);
    return id || !lock ? id : object_rows_put_lock(rows, lock);
}

uint32_t object_rows_access_id(struct object_rows *rows, const struct access *access) {
    uint32_t id = access ? object_rows_find(rows, access) : 0;
    if (id || !access) return id;
    struct access_row row = {object_rows_find(rows, access->object),
                             code_rows_location_id(rows->code, access->location), access->is_exact};
    if (!row.object_id) row.object_id = object_rows_put_data_object(rows, access->object);
    return object_rows_remember(rows, access, writer_add_access(rows->writer, &row));
}

uint32_t object_rows_scope_id(struct object_rows *rows, const struct scope *scope) {
    uint32_t id = 0;
    // Each round writes the outermost scope that has no row.
    while (scope && !(id = object_rows_find(rows, scope))) {
        const struct scope *next = scope;
        while (next->outer && !object_rows_find(rows, next->outer)) next = next->outer;
        id = writer_add_scope(rows->writer, object_rows_find(rows, next->outer),
                              object_rows_task_id(rows, next->task));
        if (!object_rows_remember(rows, next, id)) break;
    }
    return id;
}
