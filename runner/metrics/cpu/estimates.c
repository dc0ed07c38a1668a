#include "metrics/cpu/estimates.h"

#include "base/memory.h"
#include "domain/frame.h"
#include "metrics/cpu/loop_extent.h"
#include "model/accounts.h"

#include <string.h>
#include <sys/param.h>

enum {
    KEPT_TICKS = 2048, // At least, and at most twice as many. A move comes much sooner than that.
    WANTED_SAMPLES = 1000,
    LEAST_SAMPLES = 10,
};

struct estimate {
    tick_list ticks;   // The latest before the move.
    uint64_t since_ns; // Nothing up to then is replaced.
    uint64_t moved_ns; // Or zero.
    sample_list later;
    bool is_done;
};

static struct estimate *made(struct estimate **estimate) {
    return *estimate ? *estimate : (*estimate = memory_zeroed(1, sizeof **estimate));
}

static void add_tick(struct estimate *estimate, const struct sample *sample) {
    if (estimate->ticks.count == 2 * (size_t)KEPT_TICKS) {
        estimate->since_ns = MAX(estimate->since_ns, estimate->ticks.items[KEPT_TICKS - 1].time_ns);
        memcpy(estimate->ticks.items, estimate->ticks.items + KEPT_TICKS, KEPT_TICKS * sizeof(struct tick));
        estimate->ticks.count = KEPT_TICKS;
    }
    VECTOR_PUSH(&estimate->ticks, {sample->time_ns, sample->stack});
}

static int by_place(const void *one, const void *other) {
    const struct sample *left = one, *right = other;
    if (left->stack != right->stack) return COMPARE(left->stack, right->stack);
    if (left->scope != right->scope) return COMPARE((uintptr_t)left->scope, (uintptr_t)right->scope);
    if (left->access != right->access) return COMPARE((uintptr_t)left->access, (uintptr_t)right->access);
    return COMPARE(left->mode, right->mode);
}

// One sample for each place, whose values add up to `cpu_ns` exactly.
static void share_out(struct estimate *estimate, struct sink *sink, int64_t cpu_ns, uint64_t start_ns) {
    double later_ns = 0, passed_ns = 0;
    int64_t given_ns = 0;
    VECTOR_SORT(&estimate->later, by_place);
    VECTOR_EACH (sample, &estimate->later) later_ns += (double)sample->value;
    VECTOR_EACH (sample, &estimate->later) {
        passed_ns += (double)sample->value;
        bool is_last = sample + 1 == estimate->later.items + estimate->later.count;
        if (!is_last && by_place(sample, sample + 1) == 0) continue;
        struct sample share = *sample;
        share.value = (is_last ? cpu_ns : (int64_t)((double)cpu_ns * (passed_ns / later_ns))) - given_ns;
        share.kind = SAMPLE_ESTIMATED;
        share.start_ns = start_ns;
        share.time_ns = estimate->moved_ns;
        given_ns += share.value;
        if (share.value > 0) sink->put_sample(sink, &share);
    }
}

static void finish(struct estimate *estimate, const struct metric_context *context, struct thread *thread) {
    if (estimate->later.count >= LEAST_SAMPLES) {
        struct loop_extent loop = loop_extent_find(context->catalog, &estimate->ticks, &estimate->later);
        uint64_t start_ns = MAX(estimate->since_ns, thread->start_ns);
        if (loop.first_tick) start_ns = MAX(start_ns, estimate->ticks.items[loop.first_tick - 1].time_ns);
        estimate->later.count = loop.later_count;
        stack_handle unsampled = catalog_label_stack(context->catalog, LABEL_UNSAMPLED);
        int64_t cpu_ns = context->sink->take_back_samples(
            context->sink,
            &(struct sample_span){context->metric, thread, start_ns, estimate->moved_ns, unsampled});
        share_out(estimate, context->sink, cpu_ns, start_ns);
        accounts_on_estimates(context->model, thread);
    }
    VECTOR_FREE(&estimate->ticks);
    VECTOR_FREE(&estimate->later);
    estimate->is_done = true;
}

void estimate_add_sample(struct estimate **slot, const struct metric_context *context,
                         const struct arriving_sample *arriving) {
    const struct sample *sample = &arriving->sample;
    struct estimate *estimate = made(slot);
    if (estimate->is_done || !sample->value) return;
    if (!estimate->moved_ns || sample->time_ns <= estimate->moved_ns) {
        add_tick(estimate, sample);
        return;
    }
    VECTOR_PUSH(&estimate->later, *sample);
    if (estimate->later.count == WANTED_SAMPLES) finish(estimate, context, arriving->thread);
}

void estimate_begin(struct estimate **slot, uint64_t since_ns, uint64_t now_ns) {
    struct estimate *estimate = made(slot);
    if (estimate->moved_ns) return;
    estimate->since_ns = MAX(estimate->since_ns, since_ns);
    estimate->moved_ns = now_ns;
}

void estimate_end(struct estimate *estimate, const struct metric_context *context, struct thread *thread) {
    if (!estimate) return;
    finish(estimate, context, thread);
    free(estimate);
}
