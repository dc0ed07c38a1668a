// Time off the CPU, with the locks that it was spent on and each thread's states.
#include "base/memory.h"
#include "metrics/wait/thread_states.h"
#include "model/threads.h"

static void *create(const struct metric_context *context) {
    // A wait is reported at its end, and may have begun before any number of pauses.
    context->model->pauses.keeps_history = true;
    return memory_copy(&(struct waits){.context = context}, sizeof(struct waits));
}

static void destroy(void *state) {
    struct waits *waits = state;
    VECTOR_FREE(&waits->ended_owners);
    free(waits);
}

static void note_stack(void *state, struct arriving_sample *arriving) { sums_note_stack(state, arriving); }

static void on_sample(void *state, struct arriving_sample *arriving) { sums_on_sample(state, arriving); }

static void on_state(struct waits *waits, struct program *sender, const struct event *event) {
    const struct wait_state_event *state = event->detail.bytes;
    if (sender)
        thread_states_update(waits, threads_get(waits->context->model, sender, event->tid), state);
    else
        VECTOR_PUSH(&waits->ended_owners, state->head.owner);
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct waits *waits = state;
    struct model *model = waits->context->model;
    if (event->type == EVENT_WAIT_STATE)
        on_state(waits, sender, event);
    else if (event->type == EVENT_WAIT_SUM && sender && !model->takes_no_samples)
        sums_add(waits, threads_get(model, sender, event->tid), event->detail.bytes);
    else if (event->type == EVENT_LOCK_NAME && sender)
        locks_on_name(waits->context, sender, event->detail.bytes);
    else
        return false;
    return true;
}

static void on_process_end(void *state, struct program *program, uint64_t end_ns) {
    thread_states_close_all(state, program, end_ns);
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    if (end_ns) thread_states_close(state, thread, end_ns);
    sums_free_waiter(state, thread);
}

static void on_program_end(void *state, struct program *program) {
    const struct waits *waits = state;
    locks_free(waits->context, program);
}

static void answer(void *state, struct batch *batch) {
    struct waits *waits = state;
    VECTOR_EACH (owner, &waits->ended_owners) VECTOR_PUSH(&batch->ended_waiters, *owner);
    waits->ended_owners.count = 0;
}

static void sweep(void *state) { thread_states_put_unfinished(state); }

const struct metric_ops wait_ops = {
    .metric = {METRIC_NAME_WAIT, "Wait", METRIC_NANOSECONDS, METRIC_SUM},
    .analyses = ANALYSIS_THREADING,
    .is_sent_by_hooks = true,
    .create = create,
    .free = destroy,
    .on_any_sample = note_stack,
    .on_sample = on_sample,
    .on_event = on_event,
    .on_process_end = on_process_end,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
    .answer = answer,
    .sweep = sweep,
};
