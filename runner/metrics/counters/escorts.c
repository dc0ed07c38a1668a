#include "metrics/counters/escorts.h"

#include "base/memory.h"

enum { MAX_KEPT = 20000 }; // Far more than comes between two signals, so the escort has been closed.

// In the thread's slot, from the first sample of its escort.
struct kept {
    int64_t weights[COUNTER_MAX];
    uint64_t last_ns;
};

static void put_kept(const struct metric_context *context, struct kept *kept, struct sample sample) {
    const struct counter_list *list = context->model->source.counters;
    for (size_t counter = 0; counter < list->count; counter++) {
        sample.metric = &list->items[counter].metric;
        sample.value = kept->weights[counter];
        if (sample.value) context->sink->put_sample(context->sink, &sample);
        kept->weights[counter] = 0;
    }
}

static bool is_own_work(const struct metric_context *context, const struct arriving_sample *arriving) {
    return arriving->merged->frames.items[0].location ==
           catalog_location_by_name(context->catalog, LABEL_OWN, FUNCTION_LABEL);
}

// The escort sees neither the kernel's faults nor those of the handler.
bool escorts_keep(const struct metric_context *context, size_t counter,
                  const struct arriving_sample *arriving) {
    struct kept *kept = arriving->thread->slots[context->slot];
    if (!kept || !counter_has_escort(&context->model->source.counters->items[counter]) ||
        arriving->event->mode != MODE_USER || is_own_work(context, arriving))
        return false;
    kept->weights[counter] += arriving->sample.value;
    kept->last_ns = arriving->sample.time_ns;
    if (kept->weights[counter] > MAX_KEPT) escorts_on_thread_end(context, arriving->thread);
    return true;
}

void escorts_on_sample(const struct metric_context *context, const struct arriving_sample *arriving) {
    void **slot = &arriving->thread->slots[context->slot];
    if (!*slot) *slot = memory_zeroed(1, sizeof(struct kept));
    if (!is_own_work(context, arriving)) put_kept(context, *slot, arriving->sample);
}

void escorts_on_thread_end(const struct metric_context *context, struct thread *thread) {
    struct kept *kept = thread->slots[context->slot];
    if (!kept) return;
    put_kept(context, kept,
             (struct sample){.thread = thread,
                             .stack = catalog_label_stack(context->catalog, LABEL_UNSAMPLED),
                             .kind = SAMPLE_CLOCK,
                             .time_ns = kept->last_ns});
    free(kept);
    thread->slots[context->slot] = NULL;
}
