#include "recorder/languages.h"

#include "base/memory.h"
#include "recorder/stacks.h"

struct language {
    struct runtime_output output;
    void *state;
};

static void count_note(const struct runtime_output *output, const char *name, const char *message) {
    struct recorder *recorder = output->context;
    notes_count_named(&recorder->notes, name, message);
}

static uint32_t module_by_name(const struct runtime_output *output, const char *name) {
    struct recorder *recorder = output->context;
    return stacks_module_by_name(recorder->stacks, name);
}

static const char *function_name(const struct runtime_output *output, const struct unwound_frame *frame) {
    struct recorder *recorder = output->context;
    return stacks_function_name(recorder->stacks, frame);
}

void languages_on_event(struct recorder *recorder, struct process *process,
                        const struct wire_runtime *event) {
    const struct runtime_reader *reader = runtime_readers[event->runtime];
    struct language **language = &process->program.languages[event->runtime];
    if (!*language) {
        *language = memory_zeroed(1, sizeof **language);
        uint32_t module_id = stacks_module_by_name(recorder->stacks, reader->module);
        (*language)->output = (struct runtime_output){recorder->writer, module_id,      count_note,
                                                      recorder,         module_by_name, function_name};
        (*language)->state = reader->create(&(*language)->output);
    }
    reader->on_event((*language)->state, event->kind, event + 1, event->record.size - sizeof *event,
                     event->record.time_ns);
}

const struct woven_stack *languages_weave(struct recorder *recorder, struct program *program,
                                          const struct wire_sample *sample,
                                          const struct unwound_stack *native) {
    struct woven_stack *stack = &recorder->woven;
    stack->end = native->end;
    VECTOR_RESERVE(&stack->frames, native->frames.count);
    struct woven_frame *next = stack->frames.items;
    VECTOR_EACH (frame, &native->frames) *next++ = (struct woven_frame){0, frame};
    stack->frames.count = native->frames.count;

    for (enum runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        if (!program->languages[runtime]) continue;
        struct sample_parts parts;
        stacks_take_apart(sample, &parts);
        struct runtime_sample given = {.snapshot = &parts.snapshot, .space = program->space};
        if (parts.event.runtime_frames.address == runtime) {
            given.bytes = parts.event.runtime_frames.bytes;
            given.size = parts.event.runtime_frames.size;
        }
        runtime_readers[runtime]->weave(program->languages[runtime]->state, &given, stack);
    }
    return stack;
}

void languages_finish(struct program *program) {
    for (enum runtime_id runtime = 0; runtime < RUNTIME_COUNT; runtime++) {
        if (program->languages[runtime]) runtime_readers[runtime]->free(program->languages[runtime]->state);
        free(program->languages[runtime]);
        program->languages[runtime] = NULL;
    }
}
