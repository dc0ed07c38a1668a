#include "recorder/tasks.h"

#include "base/memory.h"
#include "recorder/threads.h"
#include "store/profile.h"

#include <string.h>
#include <sys/param.h>

// A span takes about 30 bytes of the profile. Past this many, each task keeps only its first few.
enum { MAX_SPANS = 250000, LEAST_SPANS = 100 };

_Static_assert((int)TASK_COUNTER == (int)WIRE_COUNTER && (int)TASK_PAUSE == (int)WIRE_TASK_KIND_COUNT,
               "kinds of task");

struct task {
    struct task_row row;
    struct wire_task_name name;
    int64_t span_count;
    bool has_changed;
};

// A sample or a span may come before the name.
static struct task *task_for(struct recorder *recorder, uint64_t key) {
    struct task *task = map_get_pointer(&recorder->tasks, MAP_KEY(key, 0));
    if (task) return task;
    task = memory_zeroed(1, sizeof *task);
    task->name = (struct wire_task_name){.name = "[no name]"};
    task->row =
        (struct task_row){.run_id = recorder->run.id, .domain = task->name.domain, .name = task->name.name};
    writer_put_task(recorder->writer, &task->row);
    map_put_pointer(&recorder->tasks, MAP_KEY(key, 0), task);
    return task;
}

static int64_t sum_of(int64_t sum, uint64_t more) {
    return MIN(sum + (int64_t)MIN(more, PROFILE_MAX_NS), PROFILE_MAX_NS);
}

static struct task *add_totals(struct recorder *recorder, const struct event_task_totals *totals) {
    struct task *task = task_for(recorder, totals->key);
    struct task_row *row = &task->row;
    task->name = totals->name;
    task->has_changed = true;
    row->kind = (enum task_kind)totals->name.kind;
    if (row->kind == TASK_COUNTER) {
        row->value = totals->value;
    } else if (totals->count) {
        row->min_ns = row->count ? MIN(row->min_ns, sum_of(0, totals->min_ns)) : sum_of(0, totals->min_ns);
        row->max_ns = MAX(row->max_ns, sum_of(0, totals->max_ns));
    }
    row->count = sum_of(row->count, totals->count);
    row->elapsed_ns = sum_of(row->elapsed_ns, totals->elapsed_ns);
    return task;
}

void tasks_on_totals(struct recorder *recorder, const struct event_task_totals *totals) {
    add_totals(recorder, totals);
}

static bool admit_span(struct recorder *recorder, struct task *task) {
    if (recorder->limit_reached || (recorder->span_count >= MAX_SPANS && task->span_count >= LEAST_SPANS))
        return false;
    recorder->span_count++;
    task->span_count++;
    return true;
}

void tasks_on_span(struct recorder *recorder, struct process *process, const struct wire_span *span) {
    struct task *task = task_for(recorder, span->key);
    if (!admit_span(recorder, task)) return;
    struct thread *thread =
        threads_get(recorder, &process->program, span->record.tid ? span->record.tid : process->own_pid);
    // A stray write to the pool can upset the sender's clock.
    bool is_plausible = span->start_ns >= recorder->start_ns && span->start_ns <= recorder->now_ns;
    uint64_t start_ns = is_plausible ? span->start_ns : model_excess(recorder->now_ns, span->duration_ns);
    writer_add_span(recorder->writer,
                    &(struct span_row){task->row.id, threads_row_id(recorder, &process->program, thread),
                                       model_run_time(recorder, start_ns), (int64_t)span->duration_ns,
                                       (int64_t)span->weight, span->value});
}

void tasks_add_own(struct recorder *recorder, enum task_kind kind, const char *name, uint64_t start_ns) {
    uint64_t duration_ns = model_excess(recorder->now_ns, start_ns);
    struct event_task_totals totals = {.key = wire_task_key(kind, "", name),
                                       .count = 1,
                                       .elapsed_ns = duration_ns,
                                       .min_ns = duration_ns,
                                       .max_ns = duration_ns,
                                       .name.kind = kind};
    snprintf(totals.name.name, sizeof totals.name.name, "%s", name);
    struct task *task = add_totals(recorder, &totals);
    if (admit_span(recorder, task))
        writer_add_span(recorder->writer,
                        &(struct span_row){task->row.id, 0, model_run_time(recorder, start_ns),
                                           (int64_t)duration_ns, 1, 0});
}

uint32_t tasks_scope_of(struct recorder *recorder, const struct wire_sample *sample) {
    struct event_sample parts;
    event_read_sample(sample, &parts);
    uint32_t scope_id = 0;
    for (size_t index = parts.task_count; index-- > 0;) {
        uint32_t parent_id = scope_id, task_id = task_for(recorder, parts.tasks[index])->row.id;
        if ((scope_id = (uint32_t)map_get(&recorder->scopes, MAP_KEY(parent_id, task_id)))) continue;
        scope_id = writer_add_scope(recorder->writer, parent_id, task_id);
        map_put(&recorder->scopes, MAP_KEY(parent_id, task_id), scope_id);
    }
    return scope_id;
}

void tasks_write(struct recorder *recorder) {
    MAP_EACH (entry, &recorder->tasks) {
        struct task *task = entry->pointer;
        if (task->has_changed) writer_put_task(recorder->writer, &task->row);
        task->has_changed = false;
    }
}

void tasks_finish(struct recorder *recorder) {
    MAP_EACH (entry, &recorder->tasks) {
        const struct task *task = entry->pointer;
        recorder->notes.counts[NOTE_TASKS_THINNED] += task->span_count < task->row.count;
        if (strcmp(task->row.name, WIRE_OTHER_TASKS) == 0)
            recorder->notes.counts[NOTE_TASKS_UNNAMED] += (uint64_t)task->row.count;
    }
}

void tasks_free(struct recorder *recorder) {
    MAP_EACH (entry, &recorder->tasks) free(entry->pointer);
    map_free(&recorder->tasks);
    map_free(&recorder->scopes);
}
