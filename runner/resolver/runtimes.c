#include "resolver/runtimes.h"

#include "model/thread_names.h"

#define READER_ADDRESS(name) &name##_reader,
static const struct runtime_reader *const readers[RUNTIME_COUNT] = {RUNTIMES(READER_ADDRESS)};

struct running_runtime {
    struct runtime_output output; // First, so that its functions find the rest.
    struct program *program;
    void *state;
    uint64_t time_ns; // Of the event or sample that its reader has been given.
};

static void count_note(const struct runtime_output *output, const char *name, const char *message) {
    struct resolver *resolver = output->context;
    notes_count(&resolver->model->notes, &(struct note_wording){.name = name, .rest = message}, 1);
}

static const char *function_name(const struct runtime_output *output, const struct unwound_frame *frame) {
    return catalog_function_name(output->catalog, frame->mapping->image,
                                 frame->address - frame->mapping->bias);
}

static void name_thread(const struct runtime_output *output, int tid, const char *name) {
    struct resolver *resolver = output->context;
    const struct running_runtime *runtime = (const struct running_runtime *)output;
    thread_names_set(resolver->model, runtime->program, tid, name, NAME_FROM_RUNTIME, runtime->time_ns);
}

void runtimes_on_event(struct resolver *resolver, struct program_code *code, const struct event *event) {
    const struct runtime_reader *reader = readers[event->runtime.id];
    struct running_runtime **runtime = &code->runtimes[event->runtime.id];
    if (!*runtime) {
        *runtime = memory_zeroed(1, sizeof **runtime);
        (*runtime)->output =
            (struct runtime_output){.catalog = resolver->catalog,
                                    .module = catalog_module_by_name(resolver->catalog, reader->module),
                                    .context = resolver,
                                    .note = count_note,
                                    .function_name = function_name,
                                    .name_thread = name_thread};
        (*runtime)->program = code->program;
        (*runtime)->state = reader->create(&(*runtime)->output);
    }
    (*runtime)->time_ns = event->time_ns;
    (*runtime)->output.oldest_sample_ns =
        code->reading.samples.count ? code->reading.samples.items[0].event->time_ns : event->time_ns;
    reader->on_event((*runtime)->state, event->runtime.kind, event->runtime.payload, event->runtime.size,
                     event->time_ns);
}

void runtimes_merge(const struct program_code *code, const struct event *event,
                    const struct snapshot *snapshot, struct merged_stack *stack) {
    const struct sample_event *sample = &event->sample;
    for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
        if (!code->runtimes[id]) continue;
        struct runtime_sample given = {.snapshot = snapshot, .space = code->space, .tid = event->tid};
        if (sample->runtime == id)
            given.bytes = sample->runtime_frames, given.size = sample->runtime_frames_size;
        code->runtimes[id]->time_ns = event->time_ns;
        readers[id]->merge(code->runtimes[id]->state, &given, stack);
    }
}

void runtimes_finish(struct program_code *code) {
    for (enum runtime_id id = 0; id < RUNTIME_COUNT; id++) {
        if (code->runtimes[id]) readers[id]->free(code->runtimes[id]->state);
        free(code->runtimes[id]);
        code->runtimes[id] = NULL;
    }
}
