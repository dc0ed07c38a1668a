// Looks after the table in which programs count their allocations (wire/heap_table.h): says which slots are
// no longer needed, and notes what did not get through.
#include "base/memory.h"
#include "metrics/ops.h"
#include "sources/batch.h"
#include "sources/heap_events.h"

// Less is usual: a thread's last destructors allocate when it can send no more.
enum { NOTED_UNKEPT_BYTES = 64 * 1024 };

static const struct note_wording note_unkept = {
    NOTE_PREFIX_HEAP_UNSEEN "_unkept", "byte that was allocated has", "bytes that were allocated have",
    "no stack, and cannot show as live or leaked: tickprof was stopped or had no room for more blocks, or "
    "the thread could not be sampled. Under --memory-interval, choose a larger one."};
static const struct note_wording note_uncounted = {
    NOTE_PREFIX_HEAP_UNSEEN "_uncounted", "byte that was allocated is", "bytes that were allocated are",
    "missing from the totals, since too many threads had to be counted at once."};
static const struct note_wording note_lost_frees = {
    NOTE_PREFIX_HEAP_UNSEEN "_frees", "program has", "programs have",
    "lost the link to tickprof, as after a change of user, a seccomp filter or a low memory limit. Later "
    "frees are unknown, so nothing there counts as leaked."};

struct keeper {
    const struct metric_context *context;
    VECTOR(struct ended_heap) ended;
    uint64_t unkept_bytes, noted_bytes;
    uint64_t last_loser; // A process id. Each of its threads tells of the loss.
};

static void *create(const struct metric_context *context) {
    struct keeper *keeper = memory_zeroed(1, sizeof *keeper);
    keeper->context = context;
    return keeper;
}

static void free_keeper(void *state) {
    struct keeper *keeper = state;
    VECTOR_FREE(&keeper->ended);
    free(keeper);
}

static void end_slots(struct keeper *keeper, uint64_t process_id) {
    VECTOR_PUSH(&keeper->ended, {process_id, keeper->context->model->now_ns});
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    if (event->type != EVENT_HEAP_TOTALS) return false;
    struct keeper *keeper = state;
    struct notes *notes = &keeper->context->model->notes;
    const struct heap_totals_event *totals = event->detail.bytes;
    if (!sender) end_slots(keeper, event->process_id); // A thread may take one while its process exits.
    keeper->unkept_bytes += totals->unkept_bytes;
    if (keeper->unkept_bytes >= NOTED_UNKEPT_BYTES) {
        notes_count(notes, &note_unkept, keeper->unkept_bytes - keeper->noted_bytes);
        keeper->noted_bytes = keeper->unkept_bytes;
    }
    if (totals->has_lost_frees && event->process_id != keeper->last_loser) {
        notes_count(notes, &note_lost_frees, 1);
        keeper->last_loser = event->process_id;
    }
    return true;
}

static void on_program_end(void *state, struct program *program) { end_slots(state, program->process->id); }

static void answer(void *state, struct batch *batch) {
    struct keeper *keeper = state;
    VECTOR_EACH (ended, &keeper->ended) VECTOR_PUSH(&batch->ended_heaps, *ended);
    keeper->ended.count = 0;
    notes_count(&keeper->context->model->notes, &note_uncounted, batch->losses.uncounted_bytes);
}

const struct metric_ops heap_table_ops = {
    .analyses = ANALYSES_OF_HEAP,
    .create = create,
    .free = free_keeper,
    .on_event = on_event,
    .on_program_end = on_program_end,
    .answer = answer,
};
