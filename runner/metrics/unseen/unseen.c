// Gives a note for each kind of memory that the hooks cannot see, so that no report passes for complete.
#include "wire/unseen.h"
#include "base/clock.h"
#include "base/memory.h"
#include "metrics/ops.h"
#include "metrics/unseen/allocators.h"
#include "metrics/unseen/resident.h"
#include "sources/heap_events.h"

#include <string.h>
#include <sys/param.h>

// How long evidence to the contrary may take to arrive.
#define GRACE_NS (300 * NS_PER_MS)

enum { MAX_PENDING_SIGNS = 64, LEAST_SPARSE_BYTES = 8 << 20 };

// The most that a program's resident memory is taken to owe to allocations that were seen, besides twice
// their size. Alignment can cost each a page, and allocators round up to huge pages for each thread.
#define SLACK_BYTES (64.0 * (1 << 20))
#define SLACK_PER_THREAD (2.0 * (1 << 20))
#define SLACK_PER_CALL 4096.0

// All that has been allocated, freed or not: an allocator need not give anything back.
struct seen {
    double sampled_bytes, sampled_calls, bytes, calls;
};

// In a program's slot.
struct evidence {
    uint32_t causes; // A bit for each that has been noted.
    bool is_examined;
    VECTOR(struct wire_sign) signs; // Those whose module is not known yet.

    struct image *other_malloc; // It may only be a wrapper of a hooked one...
    bool has_heap_blocks;       // ...which this would show.

    bool has_sparse_mapping;
    struct seen seen;
    uint64_t checked_bytes; // Its anonymous memory when `dynamic_bytes` was read.
    uint64_t dynamic_bytes, dynamic_ns;
};

struct unseen {
    const struct metric_context *context;
    struct unseen_notes notes;
    struct map causes_by_image; // One more than the cause, by image and by how that was found.
    struct seen seen;           // In the whole run.
    bool has_any_cause;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct unseen){.context = context}, sizeof(struct unseen));
}

static void forget(const struct unseen *unseen, struct program *program) {
    struct evidence *evidence = program->slots[unseen->context->slot];
    if (evidence) VECTOR_FREE(&evidence->signs);
    free(evidence);
    program->slots[unseen->context->slot] = NULL;
}

static void destroy(void *state) {
    struct unseen *unseen = state;
    unseen_notes_free(&unseen->notes);
    map_free(&unseen->causes_by_image);
    free(unseen);
}

static struct evidence *evidence_of(const struct unseen *unseen, struct program *program) {
    void **slot = &program->slots[unseen->context->slot];
    if (!*slot) *slot = memory_zeroed(1, sizeof(struct evidence));
    return *slot;
}

static void note(struct unseen *unseen, struct program *program, enum unseen_cause cause,
                 const char *remark) {
    struct evidence *evidence = evidence_of(unseen, program);
    if (!cause || evidence->causes >> cause & 1) return;
    evidence->causes |= 1U << cause;
    unseen->has_any_cause = true;
    unseen_notes_add(&unseen->notes, cause, program->name, remark);
}

static bool is_library(const struct image *image) { return strstr(basename(image_path(image)), ".so"); }

static void note_module(struct unseen *unseen, struct program *program, enum unseen_cause cause,
                        const struct image *image) {
    bool needs_name = cause >= UNSEEN_JEMALLOC && is_library(image);
    char *remark = needs_name ? memory_format("in %s", basename(image_path(image))) : NULL;
    note(unseen, program, cause, remark);
    free(remark);
}

static enum unseen_cause recognise(struct unseen *unseen, struct image *image,
                                   enum unseen_cause (*find)(struct image *)) {
    struct map_key key = MAP_KEY(image, find == unseen_allocator_in);
    uint64_t known = map_get(&unseen->causes_by_image, key);
    if (!known) map_put(&unseen->causes_by_image, key, known = find(image) + 1U);
    return (enum unseen_cause)(known - 1);
}

// False while its module is unknown.
static bool follow_sign(struct unseen *unseen, struct program *program, struct wire_sign sign) {
    const struct mapping *mapping = address_space_find(
        resolver_address_space(unseen->context->resolver, program), sign.address, UINT64_MAX);
    struct image *image = mapping ? mapping->image : NULL;
    if (!image) return mapping;
    struct evidence *evidence = evidence_of(unseen, program);
    enum unseen_cause cause = recognise(unseen, image, unseen_allocator_in);
    if (cause && (sign.kind != WIRE_UNSEEN_OWN_MALLOC || cause >= UNSEEN_SANITIZER))
        note_module(unseen, program, cause, image);
    else if (sign.kind == WIRE_UNSEEN_OWN_MALLOC)
        evidence->other_malloc = image;
    else if (sign.kind == WIRE_UNSEEN_BREAK)
        note_module(unseen, program, image == evidence->other_malloc ? UNSEEN_OWN_MALLOC : UNSEEN_BREAK,
                    image);
    return true;
}

static void follow_signs(struct unseen *unseen, struct program *program) {
    struct evidence *evidence = evidence_of(unseen, program);
    size_t kept = 0;
    VECTOR_EACH (sign, &evidence->signs)
        if (!follow_sign(unseen, program, *sign)) evidence->signs.items[kept++] = *sign;
    evidence->signs.count = kept;
}

static void on_sign(struct unseen *unseen, struct program *program, struct wire_sign sign) {
    struct evidence *evidence = evidence_of(unseen, program);
    if (sign.kind == WIRE_UNSEEN_DLMOPEN)
        note(unseen, program, UNSEEN_DLMOPEN, NULL);
    else if (sign.kind == WIRE_UNSEEN_SPARSE)
        evidence->has_sparse_mapping = true;
    else if (sign.kind == WIRE_UNSEEN_MANY_MAPPINGS)
        note(unseen, program, UNSEEN_MANY_MAPPINGS, NULL);
    else if (!follow_sign(unseen, program, sign) && evidence->signs.count < MAX_PENDING_SIGNS)
        VECTOR_PUSH(&evidence->signs, sign);
}

static void add_totals(struct seen *seen, const struct heap_totals_event *totals) {
    seen->bytes += (double)totals->bytes;
    seen->calls += (double)totals->calls;
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    struct unseen *unseen = state;
    if (event->type == EVENT_HEAP_TOTALS) {
        add_totals(&unseen->seen, event->detail.bytes);
        if (sender) add_totals(&evidence_of(unseen, sender)->seen, event->detail.bytes);
    }
    if (event->type != EVENT_HEAP_UNSEEN || !sender) return false;
    on_sign(unseen, sender, *(const struct wire_sign *)event->detail.bytes);
    return true;
}

static void add_block(struct seen *seen, const struct wire_block *block) {
    seen->sampled_bytes += (double)block->size * block->weight;
    seen->sampled_calls += block->weight;
}

static void on_any_sample(void *state, struct arriving_sample *arriving) {
    struct unseen *unseen = state;
    const struct wire_block *block = arriving->event->detail;
    if (arriving->event->metric != WIRE_METRIC_allocated || !block) return;
    struct evidence *evidence = evidence_of(unseen, arriving->thread->program);
    evidence->has_heap_blocks |= block->kind == WIRE_BLOCK_HEAP;
    add_block(&evidence->seen, block);
    add_block(&unseen->seen, block);
}

struct modules {
    struct image *executable;
    bool has_glibc, has_musl;
};

static struct modules modules_of(const struct unseen *unseen, struct program *program) {
    const struct address_space *space = resolver_address_space(unseen->context->resolver, program);
    struct modules modules = {0};
    for (const struct mapping *mapping = address_space_find_below(space, UINT64_MAX); mapping;
         mapping = address_space_find_below(space, mapping->start)) {
        const char *name = mapping->image ? basename(image_path(mapping->image)) : "[";
        modules.has_glibc |= strncmp(name, "libc.so.6", 9) == 0;
        modules.has_musl |= strncmp(name, "ld-musl-", 8) == 0 || strcmp(name, "libc.so") == 0;
        if (*name != '[' && !is_library(mapping->image)) modules.executable = mapping->image;
    }
    return modules;
}

static enum unseen_cause why_placed(const struct model *model, struct modules modules) {
    if (modules.has_musl || (modules.executable && image_has_musl(modules.executable))) return UNSEEN_MUSL;
    if (modules.executable && !modules.has_glibc) return UNSEEN_STATIC;
    return model->source.main_process == MAIN_FOREIGN ? UNSEEN_ATTACHED : UNSEEN_PLACED;
}

// A forked child is like its parent.
static void examine_modules(struct unseen *unseen, struct program *program, bool is_due) {
    struct evidence *evidence = evidence_of(unseen, program);
    if (evidence->is_examined || program->is_placeholder) return;
    struct modules modules = modules_of(unseen, program);
    if (!modules.executable && !is_due) return;
    evidence->is_examined = true;
    enum unseen_cause cause = modules.executable
                                  ? recognise(unseen, modules.executable, unseen_allocator_of_executable)
                                  : UNSEEN_NONE;
    if (program->is_placed && cause != UNSEEN_GO) cause = why_placed(unseen->context->model, modules);
    // These two say little beside another note. A sanitizer's helper process, for one, is placed.
    bool is_vague = cause == UNSEEN_RUST || cause == UNSEEN_PLACED;
    if (!is_vague || !unseen_notes_name(&unseen->notes, program->name)) note(unseen, program, cause, NULL);
}

// Of a forked child, what it has inherited counts too.
static double explained_bytes(const struct unseen *unseen, struct program *program) {
    const struct seen *seen = program->is_placeholder ? &unseen->seen : &evidence_of(unseen, program)->seen;
    return SLACK_BYTES + SLACK_PER_THREAD * (double)program->account.thread_count +
           2 * MAX(seen->bytes, seen->sampled_bytes) + SLACK_PER_CALL * MAX(seen->calls, seen->sampled_calls);
}

// What is allocated in a pause is not counted, and a known cause says more.
static bool has_unexplained(const struct unseen *unseen, struct program *program, uint64_t bytes) {
    const struct pause_reading *pause = &unseen->context->model->pauses.last_switch;
    const struct evidence *evidence = evidence_of(unseen, program);
    bool has_cause = evidence->causes || (program->is_placeholder && unseen->has_any_cause);
    return !pause->is_paused && !pause->paused_ns && !has_cause && !program->is_placed &&
           !program->not_sampled && (double)bytes > explained_bytes(unseen, program);
}

// Looks closer each time that a suspect has grown by a quarter.
static void answer(void *state, struct batch *batch) {
    (void)batch;
    struct unseen *unseen = state;
    const struct model *model = unseen->context->model;
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer;
        uint64_t bytes = process->program->most_anonymous_bytes;
        if (bytes < LEAST_SPARSE_BYTES || process->exec.name || !process_outer_pid(process)) continue;
        struct evidence *evidence = evidence_of(unseen, process->program);
        bool may_be_sparse = evidence->has_sparse_mapping && !evidence->causes;
        if (bytes < evidence->checked_bytes / 4 * 5 ||
            !(may_be_sparse || has_unexplained(unseen, process->program, bytes)))
            continue;
        struct unseen_resident resident = unseen_resident_read(process_outer_pid(process));
        if (may_be_sparse && resident.sparse_bytes >= LEAST_SPARSE_BYTES)
            note(unseen, process->program, UNSEEN_SPARSE, NULL);
        evidence->checked_bytes = bytes;
        evidence->dynamic_bytes = MAX(evidence->dynamic_bytes, resident.dynamic_bytes);
        evidence->dynamic_ns = model->probe.now_ns();
    }
}

static const char *why_cut_off(const struct program *program) {
    switch (program->account.gap) {
    case CAUSE_SECCOMP: return "it has a seccomp filter that forbids tickprof's calls";
    case CAUSE_USER_CHANGED: return "it has changed its user";
    case CAUSE_MEMORY_LIMIT: return "it has too low a limit on its memory";
    default: return NULL;
    }
}

static void review(struct unseen *unseen, struct program *program, bool is_last) {
    if (program->not_sampled) {
        char *remark = memory_format("it %s", program->not_sampled);
        note(unseen, program, UNSEEN_NOT_SAMPLED, remark);
        free(remark);
        return;
    }
    const struct evidence *evidence = evidence_of(unseen, program);
    uint64_t now_ns = is_last ? UINT64_MAX : unseen->context->model->now_ns;
    bool is_due = now_ns > program->start_ns + GRACE_NS;
    follow_signs(unseen, program);
    examine_modules(unseen, program, is_due);
    if (why_cut_off(program) && !program->is_placed)
        note(unseen, program, UNSEEN_CUT_OFF, why_cut_off(program));
    if (evidence->other_malloc && !evidence->has_heap_blocks && is_due)
        note_module(unseen, program, UNSEEN_OWN_MALLOC, evidence->other_malloc);
    if (now_ns > evidence->dynamic_ns + GRACE_NS && has_unexplained(unseen, program, evidence->dynamic_bytes))
        note(unseen, program, UNSEEN_RESIDENT, NULL);
}

static void on_program_end(void *state, struct program *program) {
    review(state, program, true);
    forget(state, program);
}

static void flush(void *state) {
    struct unseen *unseen = state;
    MAP_EACH (entry, &unseen->context->model->processes)
        review(unseen, ((struct process *)entry->pointer)->program, false);
    unseen_notes_put(&unseen->notes, unseen->context->sink);
}

const struct metric_ops unseen_ops = {
    .analyses = ANALYSES_OF_HEAP,
    .create = create,
    .free = destroy,
    .on_any_sample = on_any_sample,
    .on_event = on_event,
    .on_program_end = on_program_end,
    .answer = answer,
    .flush = flush,
};
