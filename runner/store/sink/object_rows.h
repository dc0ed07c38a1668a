// The rows of processes, programs, threads, tasks, scopes, locks and data.
#ifndef TICKPROF_STORE_SINK_OBJECT_ROWS_H
#define TICKPROF_STORE_SINK_OBJECT_ROWS_H

#include "sink/items.h"
#include "store/sink/code_rows.h"

// Empty when zeroed, but for the first four.
struct object_rows {
    struct writer *writer;
    struct code_rows *code;
    uint32_t run_id;
    uint64_t start_ns;        // The profile's times count from here.
    struct map ids;           // By the object's address.
    struct map thread_states; // Likewise.
    uint32_t main_process_id;
};

void object_rows_free(struct object_rows *rows);

static inline int64_t object_rows_time(const struct object_rows *rows, uint64_t time_ns) {
    return time_ns > rows->start_ns ? (int64_t)(time_ns - rows->start_ns) : 0;
}

// Zero for an object without a row.
static inline uint32_t object_rows_find(const struct object_rows *rows, const void *object) {
    return (uint32_t)map_get(&rows->ids, MAP_KEY(object, 0));
}

// Returns the id.
uint32_t object_rows_remember(struct object_rows *rows, const void *object, uint32_t id);
void object_rows_forget(struct object_rows *rows, const void *object);

// Each adds or updates the object's row, after the rows that it refers to, and returns its id.
uint32_t object_rows_put_process(struct object_rows *rows, const struct process *process);
uint32_t object_rows_put_program(struct object_rows *rows, const struct program *program);
uint32_t object_rows_put_thread(struct object_rows *rows, const struct thread *thread);
uint32_t object_rows_put_task(struct object_rows *rows, const struct task *task);
uint32_t object_rows_put_lock(struct object_rows *rows, const struct lock *lock);
uint32_t object_rows_put_data_object(struct object_rows *rows, const struct data_object *object);
void object_rows_put_states(struct object_rows *rows, const struct thread *thread,
                            const struct thread_states *states);

// These write a row only where there is none. Zero for NULL.
uint32_t object_rows_thread_id(struct object_rows *rows, const struct thread *thread);
uint32_t object_rows_task_id(struct object_rows *rows, const struct task *task);
uint32_t object_rows_scope_id(struct object_rows *rows, const struct scope *scope);
uint32_t object_rows_lock_id(struct object_rows *rows, const struct lock *lock);
uint32_t object_rows_access_id(struct object_rows *rows, const struct access *access);

#endif
