#include "resolver/resolver.h"

#include "base/clock.h"
#include "base/excess.h"
#include "code/symbols/separate_frames.h"
#include "model/threads.h"
#include "resolver/blocks.h"
#include "resolver/frames.h"
#include "resolver/generated.h"
#include "resolver/large_stacks.h"
#include "resolver/mappings.h"
#include "resolver/moved_code.h"
#include "resolver/moved_search.h"
#include "resolver/own_code.h"
#include "resolver/recent_stacks.h"
#include "resolver/runtimes.h"

#include <string.h>

#define READ_FOR_CALLERS_EVERY_NS (50 * NS_PER_MS)
#define KEEP_UNMAPPED_NS (3 * NS_PER_SECOND) // No sample comes later than that.

enum { MAX_HELD_SAMPLES = 1024 }; // Of one program.

struct resolver *resolver_create(const struct resolver_options *options) {
    struct resolver *resolver = memory_zeroed(1, sizeof *resolver);
    resolver->model = options->model;
    resolver->slot = options->slot;
    resolver->listener = options->listener;
    resolver->images = image_cache_create();
    separate_frames_enable(resolver->images, options->search_folders);
    resolver->symbolizer = symbolizer_create(options->search_folders);
    resolver->catalog = catalog_create(resolver->symbolizer);
    resolver->unwinder = unwinder_create();
    return resolver;
}

void resolver_free(struct resolver *resolver) {
    if (!resolver) return;
    recent_stacks_free(resolver->recent_stacks);
    unwinder_free(resolver->unwinder);
    catalog_free(resolver->catalog);
    symbolizer_free(resolver->symbolizer);
    image_cache_free(resolver->images);
    own_code_free(&resolver->own_code);
    VECTOR_FREE(&resolver->readers);
    VECTOR_FREE(&resolver->hints);
    VECTOR_FREE(&resolver->chain.frames);
    VECTOR_FREE(&resolver->merged.frames);
    VECTOR_FREE(&resolver->spare.frames);
    free(resolver);
}

struct catalog *resolver_catalog(const struct resolver *resolver) {
    return resolver->catalog;
}

struct symbolizer *resolver_symbolizer(const struct resolver *resolver) {
    return resolver->symbolizer;
}

static void deliver(struct resolver *resolver, struct program_code *code, const struct event *event,
                    const struct unwound_stack *native, bool is_from_hook) {
    const struct merged_stack *merged = frames_merge(resolver, code, event, native, is_from_hook);
    if (blocks_take_tag(resolver, code, event)) return;
    struct resolved_sample sample = {event, code->program,
                                     recent_stacks_intern(resolver, code, event, merged), merged};
    if (event->type == EVENT_SAMPLE) large_stacks_learn(resolver, code, &event->sample, merged, native);
    blocks_take_stack(code, &sample);
    resolver->listener.on_sample(resolver->listener.context, &sample);
}

static const struct unwound_stack *find_frames(struct resolver *resolver, struct program_code *code,
                                               const struct event *event) {
    const struct unwound_stack *native;
    do native = frames_find_native(resolver, code, event);
    while (moved_search(resolver, code, native, event->time_ns) ||
           moved_code_check(resolver, code, native, event->time_ns));
    return native;
}

// Starts a maps reading where the sample needs one.
static bool should_hold(struct resolver *resolver, struct program_code *code,
                        const struct unwound_stack *native) {
    uint64_t now_ns = resolver->model->now_ns;
    bool leaf_is_unknown = native->frames.count && !native->frames.items[0].mapping;
    if (!leaf_is_unknown && !native->met_unknown_code && native->end != UNWIND_UNKNOWN_CODE) return false;
    if (code->reading.time_ns) return code->reading.samples.count < MAX_HELD_SAMPLES;
    if (!leaf_is_unknown && now_ns < code->next_reading_ns) return false;
    mappings_start_reading(resolver, code);
    VECTOR_PUSH(&resolver->readers, code->program->process->id);
    threads_defer_ends(code->program);
    if (!code->reading.mappings.count) code->next_reading_ns = now_ns + READ_FOR_CALLERS_EVERY_NS;
    return true;
}

void resolver_take_sample(struct resolver *resolver, struct program *program, const struct event *event,
                          bool is_from_hook) {
    struct program_code *code = program_code_of(resolver, program);
    blocks_take_event(resolver, code, event);
    const struct unwound_stack *native = find_frames(resolver, code, event);
    if (should_hold(resolver, code, native))
        VECTOR_PUSH(&code->reading.samples, {event_copy(event), is_from_hook});
    else
        deliver(resolver, code, event, native, is_from_hook);
}

static void release_samples(struct resolver *resolver, struct program_code *code, bool reading_holds) {
    mappings_end_reading(code, reading_holds);
    VECTOR_EACH (held, &code->reading.samples) {
        deliver(resolver, code, held->event, find_frames(resolver, code, held->event), held->is_from_hook);
        free(held->event);
    }
    VECTOR_FREE(&code->reading.samples);
    threads_end_deferred(resolver->model, code->program);
}

void resolver_catch_up(struct resolver *resolver, uint64_t time_ns) {
    size_t done = 0;
    for (; done < resolver->readers.count; done++) {
        struct process *process = model_find(resolver->model, resolver->readers.items[done]);
        struct program_code *code = process ? process->program->slots[resolver->slot] : NULL;
        if (!code || !code->reading.time_ns) continue;
        if (code->reading.time_ns > time_ns) break;
        release_samples(resolver, code, !process->exec.name);
    }
    if (!done) return;
    resolver->readers.count -= done;
    memmove(resolver->readers.items, resolver->readers.items + done,
            resolver->readers.count * sizeof *resolver->readers.items);
}

bool resolver_take_event(struct resolver *resolver, struct program *program, struct event *event) {
    struct program_code *code = program_code_of(resolver, program);
    switch (event->type) {
    case EVENT_CODE_ADD:
        if (event->code.kind == WIRE_CODE_DATA) return false;
        mappings_on_add(resolver, code, event);
        return true;
    case EVENT_CODE_REMOVE: mappings_on_remove(code, event); return true;
    case EVENT_JIT_CODE: generated_on_code(resolver, code, event); return true;
    case EVENT_RUNTIME: runtimes_on_event(resolver, code, event); return true;
    case EVENT_FILE:
        handed_files_add(&code->handed_files, event->file.path, event_take_descriptor(event), event->time_ns);
        program->process->outer_pid = event->file.outer_pid;
        return true;
    case EVENT_BLOCK_FREED: blocks_take_event(resolver, code, event); return false;
    default: return false;
    }
}

void resolver_answer(struct resolver *resolver, struct batch *batch) {
    VECTOR_EACH (hint, &resolver->hints) VECTOR_PUSH(&batch->hints, *hint);
    resolver->hints.count = 0;
}

void resolver_sweep(struct resolver *resolver) {
    MAP_EACH (entry, &resolver->model->processes) {
        const struct process *process = entry->pointer;
        struct program_code *code = process->program->slots[resolver->slot];
        if (code && !code->reading.time_ns)
            address_space_forget(code->space, excess(resolver->model->now_ns, KEEP_UNMAPPED_NS));
    }
    symbolizer_inflate_ahead(resolver->symbolizer);
}

void resolver_fork(struct resolver *resolver, struct program *parent, struct program *child) {
    struct program_code *code = program_code_of(resolver, child);
    address_space_free(code->space);
    code->space = address_space_fork(program_code_of(resolver, parent)->space);
    moved_code_fork(program_code_of(resolver, parent), code);
    blocks_fork(program_code_of(resolver, parent), code, resolver->model->now_ns);
}

// The address space stays, since the last waits of the program's threads are named from it.
void resolver_flush(struct resolver *resolver, struct program *program) {
    struct program_code *code = program->slots[resolver->slot];
    if (!code) return;
    release_samples(resolver, code, false);
    generated_finish(resolver, code);
    runtimes_finish(code);
    handed_files_close_before(&code->handed_files, UINT64_MAX);
}

void resolver_end_program(struct resolver *resolver, struct program *program) {
    struct program_code *code = program->slots[resolver->slot];
    if (!code) return;
    address_space_free(code->space);
    moved_code_free(code);
    blocks_free(code);
    free(code->stack_hint);
    free(code);
    program->slots[resolver->slot] = NULL;
}

location_handle resolver_location_of_call(struct resolver *resolver, struct program *program,
                                          uint64_t return_address) {
    uint64_t address = return_address - 1;
    const struct mapping *mapping =
        address_space_find(program_code_of(resolver, program)->space, address, UINT64_MAX);
    if (!mapping || !mapping->image || own_code_role(resolver, mapping, address)) return 0;
    return catalog_location_in_image(resolver->catalog, mapping->image, address - mapping->bias);
}

const struct mapping *resolver_find_native_code(struct resolver *resolver, struct program *program,
                                                uint64_t address, uint64_t time_ns) {
    const struct mapping *mapping =
        address_space_find(program_code_of(resolver, program)->space, address, time_ns);
    return mapping && mapping->image && !own_code_role(resolver, mapping, address) ? mapping : NULL;
}

// A module's variables lie behind its code.
char *resolver_name_variable(struct resolver *resolver, struct program *program, uint64_t address) {
    const struct mapping *mapping =
        address_space_find_below(program_code_of(resolver, program)->space, address);
    if (!mapping || !mapping->image) return NULL;
    return symbolizer_name_variable(resolver->symbolizer, mapping->image, address - mapping->bias);
}
