#include "store/read/combiner.h"

#include "base/memory.h"
#include "store/read/profile_read.h"

#include <string.h>

// One file, and what its ids become.
struct part {
    struct combiner *combiner;
    const char *path;
    struct profile rows;
    uint32_t runs_before, metrics_before, processes_before, programs_before, threads_before, scopes_before,
        locks_before;
    uint32_t *module_ids, *file_ids, *function_ids, *location_ids, *stack_ids;
    struct profile_visitor visitor;
};

static void keep(const struct part *part, const char **text) {
    if (!*text) return;
    char *copy = memory_copy_string(*text);
    VECTOR_PUSH(&part->combiner->profile->strings, copy);
    *text = copy;
}

static struct map_key key_of_texts(uint64_t scope, const char *first, const char *second) {
    return map_key_of_string(map_key_of_string(scope, first).first, second ? second : "");
}

// Finds the id of a row in a table of `count`. True where it is new: then the caller adds it.
static bool is_new(struct map *ids, struct map_key key, size_t count, uint32_t *id) {
    *id = (uint32_t)map_get(ids, key);
    if (*id) return false;
    *id = (uint32_t)count + 1;
    map_put(ids, key, *id);
    return true;
}

static void notice_repetition(const struct part *part, const struct run_row *run) {
    struct combiner *combiner = part->combiner;
    struct map_key key = key_of_texts((uint64_t)run->start_unix_ns, run->host, run->command);
    key.second ^= (uint64_t)run->rank;
    const char *earlier = map_get_pointer(&combiner->runs, key);
    map_put_pointer(&combiner->runs, key, part->path);
    if (!earlier || earlier == part->path || combiner->repeated[0]) return;
    combiner->repeated[0] = earlier;
    combiner->repeated[1] = part->path;
}

static void add_runs(struct part *part, struct profile *whole) {
    part->runs_before = (uint32_t)whole->runs.count;
    VECTOR_EACH (run, &part->rows.runs) {
        notice_repetition(part, run);
        run->id += part->runs_before;
        keep(part, &run->tool_version);
        keep(part, &run->command);
        keep(part, &run->host);
        VECTOR_PUSH(&whole->runs, *run);
    }
    part->metrics_before = (uint32_t)whole->metrics.count;
    VECTOR_EACH (metric, &part->rows.metrics) {
        metric->id += part->metrics_before;
        metric->run_id += part->runs_before;
        VECTOR_PUSH(&whole->metrics, *metric);
    }
    VECTOR_EACH (figure, &part->rows.figures) {
        figure->run_id += part->runs_before;
        keep(part, &figure->name);
        VECTOR_PUSH(&whole->figures, *figure);
    }
    VECTOR_EACH (note, &part->rows.notes) {
        note->run_id += part->runs_before;
        keep(part, &note->name);
        keep(part, &note->message);
        VECTOR_PUSH(&whole->notes, *note);
    }
}

static void add_processes(struct part *part, struct profile *whole) {
    part->processes_before = (uint32_t)whole->processes.count;
    part->programs_before = (uint32_t)whole->programs.count;
    part->threads_before = (uint32_t)whole->threads.count;
    VECTOR_EACH (process, &part->rows.processes) {
        process->id += part->processes_before;
        process->run_id += part->runs_before;
        if (process->parent_id) process->parent_id += part->processes_before;
        VECTOR_PUSH(&whole->processes, *process);
    }
    VECTOR_EACH (program, &part->rows.programs) {
        program->id += part->programs_before;
        program->process_id += part->processes_before;
        keep(part, &program->name);
        keep(part, &program->command);
        keep(part, &program->not_sampled);
        VECTOR_PUSH(&whole->programs, *program);
    }
    VECTOR_EACH (thread, &part->rows.threads) {
        thread->id += part->threads_before;
        thread->program_id += part->programs_before;
        keep(part, &thread->name);
        VECTOR_PUSH(&whole->threads, *thread);
    }
}

static void add_tasks(struct part *part, struct profile *whole) {
    uint32_t tasks_before = (uint32_t)whole->tasks.count;
    part->scopes_before = (uint32_t)whole->scopes.count;
    VECTOR_EACH (task, &part->rows.tasks) {
        task->id += tasks_before;
        task->run_id += part->runs_before;
        keep(part, &task->domain);
        keep(part, &task->name);
        VECTOR_PUSH(&whole->tasks, *task);
    }
    VECTOR_EACH (span, &part->rows.spans) {
        span->task_id += tasks_before;
        if (span->thread_id) span->thread_id += part->threads_before;
        VECTOR_PUSH(&whole->spans, *span);
    }
    VECTOR_EACH (scope, &part->rows.scopes)
        VECTOR_PUSH(&whole->scopes, {scope->parent_id ? scope->parent_id + part->scopes_before : 0,
                                     scope->task_id + tasks_before});
}

static void add_modules(struct part *part, struct profile *whole) {
    uint32_t *id = part->module_ids = memory_zeroed(part->rows.modules.count + 1, sizeof *id);
    VECTOR_EACH (module, &part->rows.modules) {
        struct map_key key = key_of_texts(0, module->path, module->build_id);
        if (is_new(&part->combiner->modules, key, whole->modules.count, ++id)) {
            keep(part, &module->path);
            keep(part, &module->build_id);
            VECTOR_PUSH(&whole->modules, {.path = module->path, .build_id = module->build_id});
        }
        struct module_row *kept = PROFILE_ROW(whole, modules, *id);
        if (!kept->problem) kept->problem = module->problem, keep(part, &kept->problem);
        if (!kept->debug_problem)
            kept->debug_problem = module->debug_problem, keep(part, &kept->debug_problem);
    }
}

static void add_files(struct part *part, struct profile *whole) {
    uint32_t *id = part->file_ids = memory_zeroed(part->rows.files.count + 1, sizeof *id);
    VECTOR_EACH (file, &part->rows.files) {
        if (!is_new(&part->combiner->files, key_of_texts(0, file->path, file->hash), whole->files.count,
                    ++id))
            continue;
        keep(part, &file->path);
        keep(part, &file->hash);
        VECTOR_PUSH(&whole->files, *file);
    }
}

static void add_functions(struct part *part, struct profile *whole) {
    uint32_t *id = part->function_ids = memory_zeroed(part->rows.functions.count + 1, sizeof *id);
    VECTOR_EACH (function, &part->rows.functions) {
        function->module_id = part->module_ids[function->module_id];
        function->file_id = part->file_ids[function->file_id];
        // As in the writer: the address, which is that of any one copy, counts only without a definition.
        const uint64_t place[] = {function->module_id, function->file_id,
                                  function->file_id ? function->line : function->address};
        struct map_key key =
            map_key_of_string(map_key_of_bytes(0, place, sizeof place).first, function->name);
        if (!is_new(&part->combiner->functions, key, whole->functions.count, ++id)) continue;
        keep(part, &function->name);
        VECTOR_PUSH(&whole->functions, *function);
    }
}

static void add_locations(struct part *part, struct profile *whole) {
    VECTOR_EACH (frame, &part->rows.frames) {
        frame->function_id = part->function_ids[frame->function_id];
        frame->file_id = part->file_ids[frame->file_id];
    }
    uint32_t *id = part->location_ids = memory_zeroed(part->rows.locations.count + 1, sizeof *id);
    VECTOR_EACH (location, &part->rows.locations) {
        id++;
        if (!location->frame_count) continue;
        const struct profile_frame *frames = &part->rows.frames.items[location->first_frame];
        location->module_id = part->module_ids[location->module_id];
        struct map_key key =
            map_key_of_bytes(location->address, frames, location->frame_count * sizeof *frames);
        key.second ^= location->module_id;
        if (!is_new(&part->combiner->locations, key, whole->locations.count, id)) continue;
        location->first_frame = whole->frames.count;
        for (size_t depth = 0; depth < location->frame_count; depth++)
            VECTOR_PUSH(&whole->frames, frames[depth]);
        VECTOR_PUSH(&whole->locations, *location);
    }
}

static void add_stacks(struct part *part, struct profile *whole) {
    uint32_t *id = part->stack_ids = memory_zeroed(part->rows.stacks.count + 1, sizeof *id);
    VECTOR_EACH (stack, &part->rows.stacks) {
        struct profile_stack row = {part->stack_ids[stack->parent_id],
                                    part->location_ids[stack->location_id]};
        if (is_new(&part->combiner->stacks, MAP_KEY(row.parent_id, row.location_id), whole->stacks.count,
                   ++id))
            VECTOR_PUSH(&whole->stacks, row);
    }
    VECTOR_EACH (crash, &part->rows.crashes) {
        crash->thread_id += part->threads_before;
        crash->stack_id = part->stack_ids[crash->stack_id];
        VECTOR_PUSH(&whole->crashes, *crash);
    }
}

static void add_locks(struct part *part, struct profile *whole) {
    part->locks_before = (uint32_t)whole->locks.count;
    VECTOR_EACH (lock, &part->rows.locks) {
        lock->id += part->locks_before;
        lock->program_id += part->programs_before;
        lock->stack_id = part->stack_ids[lock->stack_id];
        keep(part, &lock->name);
        VECTOR_PUSH(&whole->locks, *lock);
    }
}

static void add_tables_once(struct part *part) {
    if (part->stack_ids) return;
    struct profile *whole = part->combiner->profile;
    add_runs(part, whole);
    add_processes(part, whole);
    add_tasks(part, whole);
    add_modules(part, whole);
    add_files(part, whole);
    add_functions(part, whole);
    add_locations(part, whole);
    add_stacks(part, whole);
    add_locks(part, whole);
}

static bool fits(const struct part *part) {
    const struct profile *whole = part->combiner->profile;
    return whole->total_weight_ns <= PROFILE_MAX_NS - part->rows.total_weight_ns &&
           whole->total_waits <= PROFILE_MAX_NS - part->rows.total_waits;
}

static void add_sample(void *context, const struct sample_row *sample) {
    struct part *part = context;
    add_tables_once(part);
    struct sample_row row = *sample;
    row.thread_id += part->threads_before;
    row.stack_id = part->stack_ids[row.stack_id];
    if (row.scope_id) row.scope_id += part->scopes_before;
    row.metric_id += part->metrics_before;
    struct wait_row wait;
    if (row.wait) {
        wait = *row.wait;
        if (wait.lock_id) wait.lock_id += part->locks_before;
        row.wait = &wait;
    }
    if (fits(part)) part->visitor.on_sample(part->visitor.context, &row);
}

bool combiner_read(struct combiner *combiner, const char *path, struct profile_visitor visitor,
                   struct error *error) {
    struct part part = {.combiner = combiner, .path = path, .visitor = visitor};
    bool was_read = profile_read(&part.rows, path, (struct profile_visitor){add_sample, &part}, error) &&
                    (fits(&part) || error_set(error, "%s takes the total CPU time out of range", path));
    if (was_read) {
        add_tables_once(&part);
        combiner->profile->total_weight_ns += part.rows.total_weight_ns;
        combiner->profile->total_waits += part.rows.total_waits;
        combiner->profile->is_recording |= part.rows.is_recording;
    }
    profile_free(&part.rows);
    free(part.module_ids);
    free(part.file_ids);
    free(part.function_ids);
    free(part.location_ids);
    free(part.stack_ids);
    return was_read;
}

void combiner_free(struct combiner *combiner) {
    map_free(&combiner->modules);
    map_free(&combiner->files);
    map_free(&combiner->functions);
    map_free(&combiner->locations);
    map_free(&combiner->stacks);
    map_free(&combiner->runs);
}
