// Adds to each sample of CPU time, or of a counter, the data that it was waiting for.
#include "arch/interrupted.h"
#include "base/memory.h"
#include "domain/counter.h"
#include "metrics/data/live_memory.h"
#include "metrics/data/owners.h"
#include "metrics/data/plans.h"
#include "sources/counter_events.h"

#include <linux/perf_event.h>
#include <string.h>
#include <sys/param.h>

enum { NEAREST_CACHE_BYTES = 32 << 10 };

struct data {
    const struct metric_context *context;
    struct plans plans;
    struct data_objects objects;
    bool coin;
};

static void *create(const struct metric_context *context) {
    struct data data = {context, .plans.symbolizer = resolver_symbolizer(context->resolver)};
    return memory_copy(&data, sizeof data);
}

static void destroy(void *state) {
    struct data *data = state;
    plans_clear(&data->plans);
    data_objects_free(&data->objects);
    free(data);
}

static void *made(void **slot, size_t size) { return *slot ? *slot : (*slot = memory_zeroed(1, size)); }

static struct program_data *program_data_of(const struct data *data, struct program *program) {
    return made(&program->slots[data->context->slot], sizeof(struct program_data));
}

// Where a sample lies beside the instruction that has caused it.
enum landing {
    LANDING_ELSEWHERE,
    LANDING_BEHIND,
    LANDING_NEAR, // A PMU's interrupt can come some instructions late.
    LANDING_ON,
};

static enum landing landing_of(const struct data *data, const struct sample_event *event) {
    if (!event->registers || event->is_own) return LANDING_ELSEWHERE;
    bool is_in_user_code = event->mode == MODE_USER || event->mode == MODE_UNKNOWN;
    if (event->metric == WIRE_METRIC_cpu)
        return is_in_user_code ? LANDING_BEHIND : event->mode == MODE_FAULT ? LANDING_ON : LANDING_ELSEWHERE;
    const struct counter_list *counters = data->context->model->source.counters;
    if (event->metric < WIRE_METRIC_COUNT || !counters || !is_in_user_code) return LANDING_ELSEWHERE;
    const struct counter_origin *origin = event->detail;
    if (!origin) return LANDING_ON; // An escort's, which follows a fault.
    const struct counter *counter = &counters->items[origin->counter];
    if (counter_is_clock(counter)) return LANDING_BEHIND;
    if (counter_needs_pmu(counter)) return LANDING_NEAR;
    bool is_fault = counter_has_escort(counter) || counter->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    return is_fault ? LANDING_ON : LANDING_ELSEWHERE;
}

struct reader {
    const struct sample_scene *scene;
    bool may_read_process, has_read_process;
};

static bool read_memory(void *context, uint64_t address, size_t size, uint64_t *word) {
    struct reader *reader = context;
    const struct sample_scene *scene = reader->scene;
    const struct sample_event *event = scene->arriving->event;
    *word = 0;
    if (size > sizeof *word) return false;
    for (size_t index = 0; index < event->window_count; index++) {
        const struct stack_window *window = &event->windows[index];
        if (window->size < size || address - window->address > window->size - size) continue;
        memcpy(word, window->bytes + (address - window->address), size);
        return true;
    }
    if (!reader->may_read_process || size != sizeof *word || !owners_is_lasting(scene, address)) return false;
    reader->has_read_process = true;
    return live_memory_read_steady(&scene->program->pointers, scene->pid, address, word);
}

struct finding {
    struct sighting sighting;
    bool is_exact;
};

static bool follow_way(const struct access_plan *plan, size_t way, bool coin, struct reader reader,
                       struct finding *finding) {
    const struct sample_scene *scene = reader.scene;
    struct access_state state = {scene->registers, scene->code->bias, coin, read_memory, &reader};
    struct access_guess guesses[ACCESS_MAX_GUESSES];
    size_t count = access_plan_guess(plan, way, &state, guesses);
    for (struct access_guess *guess = guesses; guess < guesses + count; guess++) {
        guess->is_exact &= !reader.has_read_process;
        finding->is_exact = guess->is_exact && access_plan_way(plan, way).is_sure;
        if (access_plan_way(plan, way).is_thread_relative)
            finding->sighting = owners_find_thread_local(scene, guess->address);
        else if (!owners_find(scene, *guess, &finding->sighting))
            continue;
        return true;
    }
    return false;
}

// False unless all ways lead to one object.
static bool follow_plan(struct data *data, const struct access_plan *plan, const struct sample_scene *scene,
                        struct finding *finding) {
    struct map_key agreed = {0};
    data->coin = !data->coin;
    for (size_t way = 0; way < access_plan_way_count(plan); way++) {
        if (!follow_way(plan, way, data->coin, (struct reader){.scene = scene}, finding) &&
            !follow_way(plan, way, data->coin, (struct reader){scene, .may_read_process = true}, finding))
            return false;
        struct map_key key = data_objects_key(&finding->sighting);
        if (way && memcmp(&key, &agreed, sizeof key) != 0) return false;
        agreed = key;
    }
    return true;
}

// Unoptimised code keeps its variables in the frame, and any code its spilled registers.
static bool is_computing(struct access_way way, const struct sighting *sighting) {
    if (way.is_ahead) return MAX(sighting->size, sighting->block_size) <= NEAREST_CACHE_BYTES;
    bool is_small = sighting->size && sighting->size <= NEAREST_CACHE_BYTES;
    return (way.may_be_computing && is_small) || (way.may_be_in_frame && sighting->kind == DATA_STACK);
}

static const struct access *find_access(struct data *data, const struct sample_scene *scene,
                                        enum landing landing) {
    const struct metric_context *context = data->context;
    const struct access_plan *plan = plans_get(&data->plans, scene->code, scene->pid,
                                               scene->registers[ARCH_REGISTER_PC], landing == LANDING_ON);
    enum access_verdict verdict = plan ? access_plan_verdict(plan) : ACCESS_UNKNOWN;
    struct finding finding = {0};
    if (verdict == ACCESS_MEMORY && !follow_plan(data, plan, scene, &finding))
        verdict = access_plan_way(plan, 0).is_ahead ? ACCESS_NONE : ACCESS_UNKNOWN;
    if (verdict == ACCESS_UNKNOWN || (verdict == ACCESS_NONE && landing == LANDING_NEAR)) return NULL;
    if (verdict == ACCESS_NONE ||
        (landing == LANDING_BEHIND && is_computing(access_plan_way(plan, 0), &finding.sighting)))
        return data_objects_access(&data->objects, context->sink, &(struct sighting){.kind = DATA_NONE}, 0,
                                   false);
    location_handle location =
        catalog_location_in_image(context->catalog, scene->code->image, access_plan_way(plan, 0).instruction);
    return data_objects_access(&data->objects, context->sink, &finding.sighting, location,
                               finding.is_exact && landing != LANDING_NEAR);
}

static void on_any_sample(void *state, struct arriving_sample *arriving) {
    struct data *data = state;
    const struct metric_context *context = data->context;
    enum landing landing = landing_of(data, arriving->event);
    if (landing == LANDING_ELSEWHERE) return;
    struct program *program = arriving->thread->program;
    struct sample_scene scene = {
        .context = context,
        .arriving = arriving,
        .registers = arriving->event->registers,
        .program = program_data_of(data, program),
        .thread = made(&arriving->thread->slots[context->slot], sizeof(struct thread_data)),
        .pid = process_outer_pid(program->process)};
    const struct unwound_frame *leaf = arriving->merged->frames.items->native;
    struct access_state of_sample = {scene.registers, .read = read_memory,
                                     .context = &(struct reader){.scene = &scene}};
    uint64_t interrupted[ARCH_REGISTER_COUNT];
    if (leaf && interrupted_find(&of_sample, leaf->address, interrupted)) scene.registers = interrupted;
    scene.code = resolver_find_native_code(context->resolver, program, scene.registers[ARCH_REGISTER_PC],
                                           arriving->sample.time_ns);
    owners_note_stack(&scene);
    if (scene.code) arriving->sample.access = find_access(data, &scene, landing);
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    if (!sender || event->type != EVENT_CODE_ADD) return false;
    regions_on_event(&program_data_of(state, sender)->regions, &event->code);
    return true;
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    const struct data *data = state;
    free(thread->slots[data->context->slot]);
    thread->slots[data->context->slot] = NULL;
}

static void on_program_end(void *state, struct program *program) {
    const struct data *data = state;
    struct program_data *known = program->slots[data->context->slot];
    if (!known) return;
    regions_free(&known->regions);
    map_free(&known->pointers);
    free(known);
    program->slots[data->context->slot] = NULL;
}

const struct metric_ops data_ops = {
    .analyses = ANALYSES_OF_HEAP,
    .create = create,
    .free = destroy,
    .on_any_sample = on_any_sample,
    .on_event = on_event,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
};
