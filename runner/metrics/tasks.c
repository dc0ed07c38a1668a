// Tasks, their instances, and the scopes that samples were in. Marks and pauses are tasks of the whole run.
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/ops.h"
#include "model/threads.h"
#include "sources/task_events.h"

#include <string.h>
#include <sys/param.h>

// A span takes about 30 bytes of the profile. Past this many, each task keeps only its first few.
enum { MAX_SPANS = 250000, LEAST_SPANS = 100 };

_Static_assert((int)TASK_COUNTER == (int)WIRE_COUNTER && (int)TASK_PAUSE == (int)WIRE_TASK_KIND_COUNT,
               "kinds of task");

static const struct note_wording note_thinned = {
    "tasks_thinned", "task or counter was", "tasks and counters were",
    "too frequent to keep each instance. Counts and totals are exact; percentiles and the timeline rest on a "
    "random part."};

static const struct note_wording note_without_room = {"tasks_without_room", "instance is", "instances are",
                                                      "under " WIRE_OTHER_TASKS
                                                      ", since there were too many different names."};

struct known_task {
    struct task task;
    struct wire_task_name name; // What `task` points into.
    int64_t span_count;
    bool has_changed;
};

struct tasks {
    const struct metric_context *context;
    struct map by_key;
    struct map scopes; // By outer scope and task.
    uint64_t span_count;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct tasks){.context = context}, sizeof(struct tasks));
}

static void destroy(void *state) {
    struct tasks *tasks = state;
    MAP_EACH (entry, &tasks->by_key) free(entry->pointer);
    MAP_EACH (entry, &tasks->scopes) free(entry->pointer);
    map_free(&tasks->by_key);
    map_free(&tasks->scopes);
    free(tasks);
}

// A sample or a span may come before the name.
static struct known_task *task_for(struct tasks *tasks, uint64_t key) {
    struct known_task *known = map_get_pointer(&tasks->by_key, MAP_KEY(key, 0));
    if (known) return known;
    known = memory_zeroed(1, sizeof *known);
    known->name = (struct wire_task_name){.name = "[no name]"};
    known->task = (struct task){.domain = known->name.domain, .name = known->name.name};
    map_put_pointer(&tasks->by_key, MAP_KEY(key, 0), known);
    tasks->context->sink->put_task(tasks->context->sink, &known->task);
    return known;
}

static int64_t sum_of(int64_t sum, uint64_t more) {
    return MIN(sum + (int64_t)MIN(more, SINK_MAX_TOTAL), SINK_MAX_TOTAL);
}

static struct known_task *add_totals(struct tasks *tasks, const struct task_totals_event *totals) {
    struct known_task *known = task_for(tasks, totals->key);
    struct task *task = &known->task;
    known->name = totals->name;
    known->has_changed = true;
    task->kind = (enum task_kind)totals->name.kind;
    if (task->kind == TASK_COUNTER) {
        task->value = totals->value;
    } else if (totals->count) {
        task->min_ns = task->count ? MIN(task->min_ns, sum_of(0, totals->min_ns)) : sum_of(0, totals->min_ns);
        task->max_ns = MAX(task->max_ns, sum_of(0, totals->max_ns));
    }
    task->count = sum_of(task->count, totals->count);
    task->elapsed_ns = sum_of(task->elapsed_ns, totals->elapsed_ns);
    return known;
}

static bool admit_span(struct tasks *tasks, struct known_task *known) {
    if (tasks->context->model->takes_no_samples ||
        (tasks->span_count >= MAX_SPANS && known->span_count >= LEAST_SPANS))
        return false;
    tasks->span_count++;
    known->span_count++;
    return true;
}

static void on_span(struct tasks *tasks, struct program *program, int tid, const struct span_event *span) {
    struct model *model = tasks->context->model;
    struct known_task *known = task_for(tasks, span->key);
    if (!admit_span(tasks, known)) return;
    struct thread *thread =
        threads_publish(model, threads_get(model, program, tid ? tid : program->process->own_pid));

    // A stray write to the pool can upset the sender's clock.
    bool is_plausible = span->start_ns >= model->run->start_ns && span->start_ns <= model->now_ns;
    uint64_t start_ns = is_plausible ? span->start_ns : excess(model->now_ns, span->duration_ns);
    tasks->context->sink->put_span(
        tasks->context->sink,
        &(struct span){&known->task, thread, start_ns, span->duration_ns, span->weight, span->value});
}

// An instance of the whole run's, which ends with the event at hand.
static void add_own(struct tasks *tasks, enum task_kind kind, const char *name, uint64_t start_ns) {
    uint64_t duration_ns = excess(tasks->context->model->now_ns, start_ns);
    struct task_totals_event totals = {.key = wire_task_key(kind, "", name),
                                       .count = 1,
                                       .elapsed_ns = duration_ns,
                                       .min_ns = duration_ns,
                                       .max_ns = duration_ns,
                                       .name.kind = kind};
    snprintf(totals.name.name, sizeof totals.name.name, "%s", name);
    struct known_task *known = add_totals(tasks, &totals);
    if (admit_span(tasks, known))
        tasks->context->sink->put_span(tasks->context->sink,
                                       &(struct span){&known->task, NULL, start_ns, duration_ns, 1, 0});
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    if (event->type == EVENT_TASK_TOTALS)
        add_totals(state, event->detail.bytes);
    else if (event->type == EVENT_MARK)
        add_own(state, TASK_MARK, event->name, event->time_ns);
    else if (event->type == EVENT_SPAN && sender)
        on_span(state, sender, event->tid, event->detail.bytes);
    else
        return false;
    return true;
}

static void on_pause(void *state, uint64_t start_ns) { add_own(state, TASK_PAUSE, "[paused]", start_ns); }

static void set_scope(void *state, struct arriving_sample *arriving) {
    struct tasks *tasks = state;
    const struct scope *scope = NULL;
    for (size_t index = arriving->event->task_count; index-- > 0;) {
        struct scope inner = {scope, &task_for(tasks, arriving->event->tasks[index])->task};
        struct map_key key = MAP_KEY(inner.outer, inner.task);
        if (!(scope = map_get_pointer(&tasks->scopes, key)))
            map_put_pointer(&tasks->scopes, key, scope = memory_copy(&inner, sizeof inner));
    }
    arriving->sample.scope = scope;
}

static void flush(void *state) {
    struct tasks *tasks = state;
    MAP_EACH (entry, &tasks->by_key) {
        struct known_task *known = entry->pointer;
        if (known->has_changed) tasks->context->sink->put_task(tasks->context->sink, &known->task);
        known->has_changed = false;
    }
}

static void count_notes(void *state) {
    struct tasks *tasks = state;
    struct notes *notes = &tasks->context->model->notes;
    MAP_EACH (entry, &tasks->by_key) {
        const struct known_task *known = entry->pointer;
        notes_count(notes, &note_thinned, known->span_count < known->task.count);
        if (strcmp(known->task.name, WIRE_OTHER_TASKS) == 0)
            notes_count(notes, &note_without_room, (uint64_t)known->task.count);
    }
}

const struct metric_ops tasks_ops = {
    .create = create,
    .free = destroy,
    .on_any_sample = set_scope,
    .on_event = on_event,
    .on_pause = on_pause,
    .flush = flush,
    .on_run_end = count_notes,
};
