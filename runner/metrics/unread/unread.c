// Gives a note for each runtime that took a fair part of the CPU time without its own functions being named.
#include "base/clock.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "metrics/ops.h"
#include "metrics/unread/runtimes.h"

#include <string.h>

#define LEAST_NS (10 * NS_PER_MS)

enum { LEAST_PERCENT = 5, SEARCH_EVERY_SAMPLES = 64 };

// A program that has run generated code.
struct generator {
    unread_runtime_set runtimes;
    uint64_t samples;
    struct map ns_by_stack; // Of the samples with such code, once it has `runtimes`.
    bool has_ended;
};

struct unread {
    const struct metric_context *context;
    VECTOR(uint64_t) ns_by_stack;
    VECTOR(struct generator *) generators;
    struct map runtimes_by_image; // One more than the set.
};

// What a stack or a location holds.
struct contents {
    bool is_known, has_generated_name;
    unread_runtime_set interpreters;
};

struct review {
    struct catalog *catalog;
    VECTOR(struct contents) of_stacks, of_locations;
    uint64_t ns[UNREAD_RUNTIME_COUNT];
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct unread){.context = context}, sizeof(struct unread));
}

// Forgets the time, and the programs that have ended.
static void clear(struct unread *unread) {
    size_t kept = 0;
    VECTOR_EACH (each, &unread->generators) {
        struct generator *generator = *each;
        map_free(&generator->ns_by_stack);
        if (generator->has_ended)
            free(generator);
        else
            unread->generators.items[kept++] = generator;
    }
    unread->generators.count = kept;
    VECTOR_FREE(&unread->ns_by_stack);
}

static void destroy(void *state) {
    struct unread *unread = state;
    VECTOR_EACH (generator, &unread->generators) (*generator)->has_ended = true;
    clear(unread);
    VECTOR_FREE(&unread->generators);
    map_free(&unread->runtimes_by_image);
    free(unread);
}

static unread_runtime_set unread_in_this_run(const struct unread *unread) {
    return (unread_runtime_set) ~(unread->context->model->source.is_system ? 0 : UNREAD_WITHOUT_SAMPLER);
}

static unread_runtime_set runtimes_in(struct unread *unread, struct image *image) {
    uint64_t known = map_get(&unread->runtimes_by_image, MAP_KEY(image, 0));
    if (!known)
        map_put(&unread->runtimes_by_image, MAP_KEY(image, 0), known = unread_runtimes_in(image) + 1U);
    return (unread_runtime_set)(known - 1) & unread_in_this_run(unread);
}

// Interpreted JavaScript runs no generated code, but V8's builtins: the part of Deno without unwind data.
static bool is_interpreted_by_deno(struct unread *unread, const struct merged_stack *stack) {
    const struct unwound_frame *leaf = stack->frames.items[0].native;
    struct image *image = leaf && leaf->mapping ? leaf->mapping->image : NULL;
    const struct image_contents *contents =
        image && runtimes_in(unread, image) >> UNREAD_DENO & 1 ? image_contents(image) : NULL;
    for (size_t index = 1; contents && index + 1 < stack->frames.count; index++) {
        const struct unwound_frame *frame = stack->frames.items[index].native;
        if (frame && frame->mapping && frame->mapping->image == image &&
            !frame_ranges_find(&contents->ranges, frame->address - frame->mapping->bias))
            return true;
    }
    return false;
}

// Generated code often has no callers, so the program's modules have to tell whose it is.
static unread_runtime_set runtimes_of(struct unread *unread, struct program *program) {
    const struct address_space *space = resolver_address_space(unread->context->resolver, program);
    unread_runtime_set set = 0;
    for (const struct mapping *mapping = address_space_find_below(space, UINT64_MAX); mapping;
         mapping = address_space_find_below(space, mapping->start)) {
        if (mapping->image) set |= runtimes_in(unread, mapping->image);
    }
    return set;
}

static void add_generated_time(struct unread *unread, struct program *program, const struct sample *sample) {
    struct generator *generator = program->slots[unread->context->slot];
    if (!generator) {
        generator = program->slots[unread->context->slot] = memory_zeroed(1, sizeof *generator);
        VECTOR_PUSH(&unread->generators, generator);
    }
    if (!generator->runtimes && generator->samples++ % SEARCH_EVERY_SAMPLES == 0)
        generator->runtimes = runtimes_of(unread, program);
    if (!generator->runtimes) return;
    struct map_key key = MAP_KEY(sample->stack, 0);
    map_put(&generator->ns_by_stack, key, map_get(&generator->ns_by_stack, key) + (uint64_t)sample->value);
}

static void on_any_sample(void *state, struct arriving_sample *arriving) {
    struct unread *unread = state;
    const struct sample *sample = &arriving->sample;
    if (arriving->event->metric != WIRE_METRIC_cpu || sample->value <= 0) return;
    while (unread->ns_by_stack.count <= sample->stack) VECTOR_PUSH(&unread->ns_by_stack, 0);
    unread->ns_by_stack.items[sample->stack] += (uint64_t)sample->value;
    if (resolver_has_generated_code(arriving->merged) || is_interpreted_by_deno(unread, arriving->merged))
        add_generated_time(unread, arriving->thread->program, sample);
}

static void on_program_end(void *state, struct program *program) {
    const struct unread *unread = state;
    struct generator *generator = program->slots[unread->context->slot];
    if (generator) generator->has_ended = true;
    program->slots[unread->context->slot] = NULL;
}

static struct contents contents_of_location(struct review *review, location_handle location) {
    while (review->of_locations.count <= location) VECTOR_PUSH(&review->of_locations, {0});
    struct contents *contents = &review->of_locations.items[location];
    if (contents->is_known) return *contents;
    module_handle module = catalog_describe(review->catalog, location).module;
    struct catalog_module owner =
        module ? catalog_module(review->catalog, module) : (struct catalog_module){0};
    return *contents =
               (struct contents){true, module && !owner.image && strcmp(owner.path, MODULE_KERNEL) != 0,
                                 unread_runtimes_at(review->catalog, location)};
}

// A stack's caller is older than it, and so has been looked at.
static void review_stacks(struct review *review, const struct unread *unread) {
    VECTOR_PUSH(&review->of_stacks, {0});
    for (stack_handle stack = 1; stack < unread->ns_by_stack.count; stack++) {
        struct stack_node node = *stacks_node(catalog_stacks(review->catalog), stack);
        struct contents contents = contents_of_location(review, node.location),
                        outer = review->of_stacks.items[node.caller];
        contents.has_generated_name |= outer.has_generated_name;
        contents.interpreters |= outer.interpreters;
        VECTOR_PUSH(&review->of_stacks, contents);
        for (size_t index = 0; index < UNREAD_RUNTIME_COUNT; index++)
            if (contents.interpreters >> index & 1) review->ns[index] += unread->ns_by_stack.items[stack];
    }
}

// Names may come long after their samples, so this waits for the end of the period.
static void review_generator(struct review *review, const struct generator *generator) {
    bool has_names = false;
    MAP_EACH (entry, &generator->ns_by_stack)
        has_names |= review->of_stacks.items[entry->key.first].has_generated_name;
    MAP_EACH (entry, &generator->ns_by_stack) {
        unread_runtime_set uncounted =
            generator->runtimes & ~review->of_stacks.items[entry->key.first].interpreters;
        for (size_t index = 0; index < UNREAD_RUNTIME_COUNT; index++)
            if (uncounted >> index & 1 && (!has_names || unread_runtimes[index].functions))
                review->ns[index] += entry->number;
    }
}

static void review_period(void *state, const struct period *period) {
    struct unread *unread = state;
    struct review review = {.catalog = unread->context->catalog};
    review_stacks(&review, unread);
    VECTOR_EACH (generator, &unread->generators) review_generator(&review, *generator);
    struct sink *sink = unread->context->sink;
    for (size_t index = 0; index < UNREAD_RUNTIME_COUNT; index++)
        if (unread_in_this_run(unread) >> index & 1 && review.ns[index] >= LEAST_NS &&
            review.ns[index] >= period->cpu_ns / 100 * LEAST_PERCENT)
            sink->put_note(
                sink, &(struct note){unread_runtimes[index].note_name, unread_runtimes[index].message, 1});
    VECTOR_FREE(&review.of_stacks);
    VECTOR_FREE(&review.of_locations);
    clear(unread);
}

const struct metric_ops unread_ops = {
    .create = create,
    .free = destroy,
    .on_any_sample = on_any_sample,
    .on_program_end = on_program_end,
    .review_period = review_period,
};
