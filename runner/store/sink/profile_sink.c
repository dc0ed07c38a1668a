#include "store/sink/profile_sink.h"

#include "base/memory.h"
#include "store/profile.h"
#include "store/sink/object_rows.h"

// NOLINTNEXTLINE(misc-redundant-expression): the two limits belong to different layers.
_Static_assert(SINK_MAX_TOTAL <= PROFILE_MAX_NS, "a reader would refuse the profile");

struct profile_sink {
    struct sink interface; // First, so that its address is this one's.
    struct writer *writer;
    struct run_row run; // Owns its command and host.
    struct code_rows code;
    struct object_rows objects;
    int64_t periods_cpu_ns;
    bool has_failed;
};

static struct profile_sink *profile_of(struct sink *sink) { return (struct profile_sink *)sink; }

// NULL once only the run and its notes are written.
static struct object_rows *objects_of(struct sink *sink) {
    return profile_of(sink)->has_failed ? NULL : &profile_of(sink)->objects;
}

static void free_run_texts(struct profile_sink *profile) {
    free((char *)profile->run.command);
    free((char *)profile->run.host);
}

// The rows of code serve the next run too.
static void forget_run(struct profile_sink *profile) {
    object_rows_free(&profile->objects);
    profile->objects = (struct object_rows){.writer = profile->writer, .code = &profile->code};
    profile->run.id = 0;
    profile->periods_cpu_ns = 0;
}

static void put_run(struct sink *sink, const struct run *run, struct catalog *catalog) {
    struct profile_sink *profile = profile_of(sink);
    if (profile->run.finished) forget_run(profile);
    free_run_texts(profile);
    profile->run = (struct run_row){.id = profile->run.id,
                                    .tool_version = TICKPROF_VERSION,
                                    .command = memory_copy_string(run->command),
                                    .host = memory_copy_string(run->host),
                                    .start_unix_ns = run->start_unix_ns,
                                    .interval_ns = run->interval_ns,
                                    .tick_ns = run->tick_ns,
                                    .cpu_ns = ROW_UNKNOWN,
                                    .rank = run->rank,
                                    .analyses = run->analyses,
                                    .architecture = run->architecture,
                                    .source = run->source};
    writer_put_run(profile->writer, &profile->run);
    profile->code.catalog = catalog;
    profile->objects.run_id = profile->run.id;
    profile->objects.start_ns = run->start_ns;
    VECTOR_EACH (metric, &run->metrics) {
        struct metric_row row = {.id = object_rows_find(&profile->objects, *metric),
                                 .run_id = profile->run.id,
                                 .metric = **metric};
        writer_put_metric(profile->writer, &row);
        object_rows_remember(&profile->objects, *metric, row.id);
    }
}

static void put_process(struct sink *sink, const struct process *process) {
    if (objects_of(sink) || process->is_main) object_rows_put_process(&profile_of(sink)->objects, process);
}

static void put_program(struct sink *sink, const struct program *program) {
    if (objects_of(sink)) object_rows_put_program(objects_of(sink), program);
}

static void put_thread(struct sink *sink, const struct thread *thread) {
    if (objects_of(sink)) object_rows_put_thread(objects_of(sink), thread);
}

static void put_thread_states(struct sink *sink, const struct thread *thread,
                              const struct thread_states *states) {
    if (objects_of(sink)) object_rows_put_states(objects_of(sink), thread, states);
}

static void put_former_name(struct sink *sink, const struct thread *thread, uint64_t until_ns) {
    struct object_rows *objects = objects_of(sink);
    if (!objects) return;
    writer_add_former_name(objects->writer, &(struct former_name_row){object_rows_thread_id(objects, thread),
                                                                      thread_name(thread),
                                                                      object_rows_time(objects, until_ns)});
}

static void put_task(struct sink *sink, const struct task *task) {
    if (objects_of(sink)) object_rows_put_task(objects_of(sink), task);
}

static void put_lock(struct sink *sink, const struct lock *lock) {
    if (objects_of(sink)) object_rows_put_lock(objects_of(sink), lock);
}

static void put_data_object(struct sink *sink, const struct data_object *object) {
    if (objects_of(sink)) object_rows_put_data_object(objects_of(sink), object);
}

static void put_location(struct sink *sink, location_handle location) {
    if (objects_of(sink)) code_rows_update_location(&profile_of(sink)->code, location);
}

static void forget(struct sink *sink, const void *object) {
    object_rows_forget(&profile_of(sink)->objects, object);
}

static void put_sample(struct sink *sink, const struct sample *sample) {
    struct profile_sink *profile = profile_of(sink);
    struct object_rows *objects = objects_of(sink);
    if (!objects) return;
    struct sample_row row = {.metric_id = object_rows_find(objects, sample->metric),
                             .thread_id = object_rows_thread_id(objects, sample->thread),
                             .stack_id = code_rows_stack_id(&profile->code, sample->stack),
                             .scope_id = object_rows_scope_id(objects, sample->scope),
                             .access_id = object_rows_access_id(objects, sample->access),
                             .kind = sample->kind,
                             .mode = sample->mode,
                             .time_ns = object_rows_time(objects, sample->time_ns),
                             .value = sample->value,
                             .count = sample->count,
                             .squares = sample->squares};
    if (sample->start_ns) row.duration_ns = row.time_ns - object_rows_time(objects, sample->start_ns);
    struct wait_row wait;
    if (sample->wait) {
        wait = (struct wait_row){sample->wait->kind, object_rows_lock_id(objects, sample->wait->lock),
                                 sample->wait->count, sample->wait->elapsed_ns, sample->wait->longest_ns};
        row.wait = &wait;
    }
    if (sample->provisional_key) row.id = object_rows_find(objects, sample->provisional_key);
    writer_put_sample(profile->writer, &row);
    if (sample->provisional_key) object_rows_remember(objects, sample->provisional_key, row.id);
}

static void drop_sample(struct sink *sink, const void *provisional_key) {
    uint32_t id = objects_of(sink) ? object_rows_find(objects_of(sink), provisional_key) : 0;
    if (id) writer_drop_sample(profile_of(sink)->writer, id);
    forget(sink, provisional_key);
}

static int64_t take_back_samples(struct sink *sink, const struct sample_span *span) {
    struct object_rows *objects = objects_of(sink);
    if (!objects) return 0;
    return writer_take_back_samples(objects->writer,
                                    &(struct sample_range){object_rows_find(objects, span->metric),
                                                           object_rows_thread_id(objects, span->thread),
                                                           code_rows_stack_id(objects->code, span->label),
                                                           object_rows_time(objects, span->start_ns),
                                                           object_rows_time(objects, span->end_ns)});
}

static void put_span(struct sink *sink, const struct span *span) {
    struct object_rows *objects = objects_of(sink);
    if (!objects) return;
    writer_add_span(objects->writer,
                    &(struct span_row){object_rows_task_id(objects, span->task),
                                       object_rows_thread_id(objects, span->thread),
                                       object_rows_time(objects, span->start_ns), (int64_t)span->duration_ns,
                                       (int64_t)span->weight, span->value});
}

static void put_crash(struct sink *sink, const struct crash *crash) {
    struct object_rows *objects = objects_of(sink);
    if (!objects) return;
    bool has_address = crash->has_address && crash->address <= INT64_MAX;
    writer_add_crash(objects->writer,
                     &(struct crash_row){object_rows_thread_id(objects, crash->thread),
                                         code_rows_stack_id(objects->code, crash->stack),
                                         object_rows_time(objects, crash->time_ns), crash->signal,
                                         has_address ? (int64_t)crash->address : ROW_UNKNOWN});
}

static void put_figure(struct sink *sink, enum figure figure, struct measure measure) {
    struct profile_sink *profile = profile_of(sink);
    if (profile->has_failed) return;
    writer_put_figure(profile->writer, &(struct figure_row){profile->run.id, figure_name(figure),
                                                            measure.value, measure.is_lower_bound});
}

static void put_note(struct sink *sink, const struct note *note) {
    struct profile_sink *profile = profile_of(sink);
    writer_put_note(profile->writer,
                    &(struct note_row){profile->run.id, note->name, note->message, (int64_t)note->count});
}

static void put_time(struct sink *sink, uint64_t now_ns) {
    struct profile_sink *profile = profile_of(sink);
    profile->run.elapsed_ns = object_rows_time(&profile->objects, now_ns);
    writer_put_run(profile->writer, &profile->run);
}

static void end_period(struct sink *sink, const struct period *period) {
    struct profile_sink *profile = profile_of(sink);
    if (profile->has_failed) return;
    writer_scale_first_samples(profile->writer, period->first_sample_scale);
    profile->periods_cpu_ns += (int64_t)period->cpu_ns;
    if (profile->run.finished) profile->run.cpu_ns = profile->periods_cpu_ns;
    profile->run.cpu_is_lower_bound |= period->cpu_is_lower_bound;
}

struct profile_sink *profile_sink_create(struct writer *writer) {
    struct profile_sink *profile = memory_zeroed(1, sizeof *profile);
    profile->interface = (struct sink){.put_run = put_run,
                                       .put_process = put_process,
                                       .put_program = put_program,
                                       .put_thread = put_thread,
                                       .put_thread_states = put_thread_states,
                                       .put_former_name = put_former_name,
                                       .put_task = put_task,
                                       .put_lock = put_lock,
                                       .put_data_object = put_data_object,
                                       .put_location = put_location,
                                       .forget = forget,
                                       .put_sample = put_sample,
                                       .drop_sample = drop_sample,
                                       .take_back_samples = take_back_samples,
                                       .put_span = put_span,
                                       .put_crash = put_crash,
                                       .put_figure = put_figure,
                                       .put_note = put_note,
                                       .put_time = put_time,
                                       .end_period = end_period};
    profile->writer = profile->code.writer = profile->objects.writer = writer;
    profile->objects.code = &profile->code;
    return profile;
}

void profile_sink_free(struct profile_sink *profile) {
    if (!profile) return;
    free_run_texts(profile);
    code_rows_free(&profile->code);
    object_rows_free(&profile->objects);
    free(profile);
}

struct sink *profile_sink_interface(struct profile_sink *profile) {
    return &profile->interface;
}

void profile_sink_expect_end(struct profile_sink *profile) { profile->run.finished = true; }

void profile_sink_recover(struct profile_sink *profile) {
    profile->has_failed = profile->run.cpu_is_lower_bound = true;
    profile->run.cpu_ns = ROW_UNKNOWN;
    writer_recover(profile->writer);
    writer_put_run(profile->writer, &profile->run);
}

bool profile_sink_has_failed(const struct profile_sink *profile) { return profile->has_failed; }

const struct map *profile_sink_images(const struct profile_sink *profile) { return &profile->code.images; }
