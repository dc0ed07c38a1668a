// What a run through perf's rings has missed: lost samples, which keep their time, and names.
#include "base/memory.h"
#include "metrics/ops.h"
#include "model/accounts.h"
#include "model/threads.h"
#include "sources/system_events.h"

static const struct note_wording gap_notes[] = {
    [SYSTEM_GAP_LOST] = {"samples_dropped", "sample was", "samples were",
                         "lost because tickprof could not keep up; that time is under [unsampled], in the "
                         "process [lost samples]. A longer --interval helps."},
    [SYSTEM_GAP_THROTTLED] =
        {"clock_throttled", "time", "times",
         "the kernel held the clock back until its next tick, so CPU time is missing. Use "
         "a longer --interval, or raise kernel.perf_event_max_sample_rate."},
    [SYSTEM_GAP_UNREADABLE] = {"mappings_unreadable", "process has", "processes have",
                               "code without names: the mappings of another user's older processes can be "
                               "read only by root, or with CAP_SYS_PTRACE."},
    [SYSTEM_GAP_CGROUP_GONE] =
        {"cgroup_removed",
         .rest = "The cgroup was removed during the run. If another was made under its name, as when a "
                 "service restarts, that one is not in the profile: give its parent to --cgroup."},
};

static const struct note note_kernel_hidden = {"kernel_names_hidden",
                                               "The kernel's functions have no names, since /proc/kallsyms "
                                               "hides their addresses or cannot be read. They "
                                               "take CAP_SYSLOG, and kernel.kptr_restrict below 2.",
                                               1};

struct system {
    const struct metric_context *context;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct system){context}, sizeof(struct system));
}

static void put_lost_time(const struct metric_context *context, struct program *stand_in, uint64_t cpu_ns) {
    struct model *model = context->model;
    if (model->takes_no_samples) return;
    struct thread *thread = threads_publish(model, threads_get(model, stand_in, 0));
    struct labelled_time time = {thread, LABEL_UNSAMPLED, MODE_UNKNOWN, cpu_ns, model->now_ns, model->now_ns};
    int64_t value;
    accounts_add_sample(model, thread, &(struct sample_event){.value = (int64_t)cpu_ns}, model->now_ns,
                        &value);
    model->observer.on_label(model->observer.context, &time);
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    const struct metric_context *context = ((struct system *)state)->context;
    if (event->type != EVENT_SYSTEM_GAP) return false;
    const struct system_gap *gap = event->detail.bytes;
    notes_count(&context->model->notes, &gap_notes[gap->cause], gap->count);
    context->model->account.is_lower_bound |= gap->cause == SYSTEM_GAP_THROTTLED;
    if (sender && gap->cpu_ns) put_lost_time(context, sender, gap->cpu_ns);
    return true;
}

static void flush(void *state) {
    const struct metric_context *context = ((struct system *)state)->context;
    struct model *model = context->model;
    model->account.is_lower_bound |=
        model->source.is_system && model->takes_no_samples; // No clock has the rest.
    if (catalog_lacks_kernel_names(context->catalog))
        context->sink->put_note(context->sink, &note_kernel_hidden);
}

const struct metric_ops system_ops = {
    .create = create,
    .free = free,
    .on_event = on_event,
    .flush = flush,
};
