#include "sources/ptrace/placer.h"

#include "base/clock.h"
#include "sources/ptrace/filters.h"
#include "sources/ptrace/permission.h"

#include <errno.h>
#include <string.h>

bool placer_load_sampler(struct placer *placer, struct error *error) {
    char path[WIRE_MAX_PATH];
    if (!placer->sampler && placer->options.find_sampler(path, sizeof path, error))
        placer->sampler = sampler_load(path, error);
    return (placer->visits.context.sampler = placer->sampler);
}

static bool is_able(struct placer *placer, struct error *cause) {
    struct error error;
    if (!permission_to_call_ptrace(&error)) return error_set(cause, "needs ptrace: %s", error.text);
    return placer_load_sampler(placer, &error) ||
           error_set(cause, "needs the placed sampler: %s", error.text);
}

void placer_refuse(struct placer *placer, uint64_t id, const char *cause) {
    announce_refusal(placer->options.collector, id, cause);
    if (id == placer->options.request->main_id) error_set(&placer->main_refusal, "it %s", cause);
}

void placer_postpone(struct placer *placer, const struct suspect *suspect, uint64_t waited_ns) {
    VECTOR_PUSH(&placer->postponed, {*suspect, clock_now_ns() - waited_ns});
}

struct watched *placer_note_program(struct placer *placer, pid_t pid, uint64_t id, bool is_settled) {
    struct proc_stat status = {0};
    struct watched *watched = watch_add(&placer->watch, pid, id);
    proc_read_stat(pid, 0, &status);
    watched->layout = watch_layout_of(&status);
    watched->is_settled = is_settled;
    watched->is_missed = false;
    return watched;
}

static struct newcomer newcomer_at_exec(const struct errand *errand) {
    const struct wire_ticket *ticket = &errand->briefing.ticket;
    return (struct newcomer){errand->pid, ticket->process_id, ticket->parent_id, NEWCOMER_AT_EXEC};
}

static bool on_exec(void *owner, const struct errand *errand) {
    struct placer *placer = owner;
    struct newcomer newcomer = newcomer_at_exec(errand);
    if (placer->is_finished) return false;
    bool is_excluded = announce_is_excluded(errand->pid, placer->options.request->excluded);
    placer_note_program(placer, errand->pid, newcomer.id, is_excluded);
    if (is_excluded) announce_program(placer->options.collector, &newcomer, WIRE_EXCLUDED);
    return !is_excluded;
}

static void on_start(void *owner, const struct errand *errand, const struct survey *survey) {
    struct placer *placer = owner;
    struct newcomer newcomer = newcomer_at_exec(errand);
    if (placer->is_finished) return;
    if (errand->is_at_exec) announce_program(placer->options.collector, &newcomer, WIRE_SAMPLED);
    if (!errand->is_for_thread) placer_note_program(placer, errand->pid, newcomer.id, true);
    announce_code(placer->options.collector, newcomer.id, survey, placer->sampler, !errand->is_for_thread);
    if (errand->briefing.tids.count > 1)
        placer_postpone(placer, &(struct suspect){errand->pid, errand->tid, .id = newcomer.id}, 0);
}

static void on_failure(void *owner, const struct errand *errand, const char *cause) {
    struct placer *placer = owner;
    uint64_t id = errand->briefing.ticket.process_id;
    struct watched *watched = watch_find(&placer->watch, errand->pid);
    if (placer->is_finished) return;
    if (!cause) {
        if (watched && errand->is_at_exec) watched->layout = 0;
        placer_postpone(placer,
                        &(struct suspect){errand->pid, errand->is_for_thread ? errand->tid : 0, .id = id}, 0);
    } else if (!errand->is_for_thread) {
        if (watched) watched->is_settled = watched->is_missed = true;
        placer_refuse(placer, id, cause);
    } else if (watched) {
        watch_give_up_thread(watched, errand->tid);
    }
}

static int pool_of(void *owner, uid_t user) {
    const struct placer *placer = owner;
    return placer->options.pool_of(placer->options.owner, user);
}

void placer_start(struct placer *placer, const struct tracer_options *options) {
    *placer = (struct placer){.options = *options,
                              .visits.context = {.ticks_interrupt_calls = options->settings->shields_calls,
                                                 .owner = placer,
                                                 .on_exec = on_exec,
                                                 .on_start = on_start,
                                                 .on_failure = on_failure,
                                                 .pool_of = pool_of},
                              .watch = {.collector = options->collector, .epoll = options->epoll},
                              .last_id = options->request->main_id};
}

void placer_free(struct placer *placer) {
    visits_free(&placer->visits);
    watch_free(&placer->watch);
    sampler_free(placer->sampler);
    VECTOR_FREE(&placer->postponed);
}

// After EAGAIN the scout finds the program a little later.
bool placer_await_exec(struct placer *placer, pid_t pid, pid_t tid, const struct wire_ticket *ticket,
                       bool is_spawn) {
    struct error cause;
    struct errand errand = {
        pid, tid, {WIRE_VISIT_START, .ticket = *placer->options.ticket}, .is_at_exec = true};

    // The way to the pool is not the caller's to choose: the new program may outrank it.
    errand.briefing.ticket.process_id = ticket->process_id;
    errand.briefing.ticket.parent_id = ticket->parent_id;
    errand.briefing.ticket.ids_made = ticket->ids_made;
    memcpy(errand.briefing.ticket.refused_syscalls, ticket->refused_syscalls,
           sizeof ticket->refused_syscalls);
    if (placer->is_finished) return false;
    if (is_able(placer, &cause)) {
        if (visits_await_exec(&placer->visits, &errand, is_spawn)) return true;
        if (errno != EPERM || permission_is_moot(tid)) return false;
        permission_explain_need(tid, &cause);
    }
    placer_refuse(placer, ticket->process_id, cause.text);
    return false;
}

void placer_visit(struct placer *placer, struct errand *errand, const pid_list *tids, struct survey *survey) {
    struct error cause;
    bool is_launched = placer->options.request->main_process == MAIN_CHILD;

    // A sampler that is at work has seen the filters come.
    enum filter_verdict filters =
        errand->briefing.order == WIRE_VISIT_ARM ? FILTERS_ALLOW : filters_judge(tids, is_launched, &cause);
    errand->reads_filters = filters == FILTERS_NEED_READING;
    if (filters != FILTERS_MAY_KILL && is_able(placer, &cause)) {
        visits_stop(&placer->visits, errand, survey);
    } else {
        on_failure(placer, errand, cause.text);
        VECTOR_FREE(&errand->briefing.tids);
    }
}
