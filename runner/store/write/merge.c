// The writer numbers rows in the order in which it gets them, as the combiner does, so ids carry over.
#include "store/write/merge.h"

static void write_sample(void *writer, const struct sample_row *sample) {
    struct sample_row row = *sample;
    writer_put_sample(writer, &row);
}

static struct frame_description describe(const struct profile *profile, const struct profile_frame *frame) {
    const struct profile_function *function = PROFILE_ROW(profile, functions, frame->function_id);
    const struct profile_file none = {0};
    const struct profile_file *file = frame->file_id ? PROFILE_ROW(profile, files, frame->file_id) : &none;
    const struct profile_file *home =
        function->file_id ? PROFILE_ROW(profile, files, function->file_id) : &none;
    return (struct frame_description){.function = function->name,
                                      .kind = function->kind,
                                      .function_address = function->address,
                                      .file = file->path,
                                      .file_hash = file->hash,
                                      .line = frame->line,
                                      .function_file = home->path,
                                      .function_file_hash = home->hash,
                                      .function_line = function->line};
}

static void write_code(const struct profile *profile, struct writer *writer) {
    PROFILE_EACH (module, profile, modules) writer_add_module(writer, module);
    VECTOR(struct frame_description) frames = {0};
    PROFILE_EACH (location, profile, locations) {
        frames.count = 0;
        for (size_t depth = 0; depth < location->frame_count; depth++)
            VECTOR_PUSH(&frames, describe(profile, &profile->frames.items[location->first_frame + depth]));
        writer_add_location(writer, location->module_id, location->address, frames.items, frames.count);
    }
    VECTOR_FREE(&frames);
    PROFILE_EACH (stack, profile, stacks) writer_intern_stack(writer, stack->parent_id, stack->location_id);
}

static void write_runs(struct profile *profile, struct writer *writer) {
    VECTOR_EACH (run, &profile->runs) run->id = 0, writer_put_run(writer, run);
    VECTOR_EACH (process, &profile->processes) process->id = 0, writer_put_process(writer, process);
    VECTOR_EACH (program, &profile->programs) program->id = 0, writer_put_program(writer, program);
    VECTOR_EACH (thread, &profile->threads) thread->id = 0, writer_put_thread(writer, thread);
    VECTOR_EACH (task, &profile->tasks) task->id = 0, writer_put_task(writer, task);
    VECTOR_EACH (lock, &profile->locks) lock->id = 0, writer_put_lock(writer, lock);
    PROFILE_EACH (figure, profile, figures) writer_put_figure(writer, figure);
    PROFILE_EACH (span, profile, spans) writer_add_span(writer, span);
    PROFILE_EACH (scope, profile, scopes) writer_add_scope(writer, scope->parent_id, scope->task_id);
    PROFILE_EACH (crash, profile, crashes) writer_add_crash(writer, crash);
    PROFILE_EACH (note, profile, notes) writer_put_note(writer, note);
}

bool merge_files(struct combiner *combiner, char *const *paths, size_t count, struct writer *writer,
                 struct error *error) {
    for (size_t index = 0; index < count && !writer_has_failed(writer); index++)
        if (!combiner_read(combiner, paths[index], (struct profile_visitor){write_sample, writer}, error))
            return false;
    write_code(combiner->profile, writer);
    write_runs(combiner->profile, writer);
    return true;
}
