#include "sources/ptrace/examine.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/ptrace/kin.h"
#include "sources/ptrace/permission.h"
#include "sources/ptrace/thread_choice.h"

#include <errno.h>
#include <string.h>

#define STALE_VISIT_NS NS_PER_SECOND // After that, the runner that began it is taken to have died in time.

// One look at a process.
struct examination {
    struct suspect suspect;
    uint64_t waited_ns;
    struct watched *watched; // Or NULL.
    struct proc_stat status;
    pid_list tids, workers;
    struct survey survey;
    bool has_resident, is_inner;
    struct resident resident;
};

// Takes the survey. The visitor is one of `tids`. It gets a timer, and so do those that have signal stacks.
static void visit(struct placer *placer, struct examination *examined, struct errand errand,
                  const pid_list *tids) {
    const struct source_request *request = placer->options.request;
    errand.pid = examined->suspect.pid;
    errand.tid = thread_choice_pick(errand.pid, tids);
    errand.former_run_id = examined->resident.run_id;
    errand.briefing.ticket = *placer->options.ticket;
    errand.briefing.ticket.process_id = examined->suspect.id;
    errand.briefing.ticket.parent_id =
        examined->suspect.id == request->main_id ? 0 : examined->suspect.parent_id | 1;
    VECTOR_EACH (tid, tids)
        VECTOR_PUSH(&errand.briefing.tids, examined->is_inner ? proc_read_own_id(*tid) : *tid);
    placer_visit(placer, &errand, tids, &examined->survey);
}

static bool is_sampled_by_us(const struct placer *placer, const struct examination *examined) {
    return examined->has_resident && examined->resident.run_id == placer->options.ticket->run_id &&
           examined->resident.pid ==
               (examined->is_inner ? proc_read_own_id(examined->suspect.pid) : examined->suspect.pid);
}

// Beside the preload only the suspect's thread is ours, and libc's own helpers take no signal.
static bool is_ours_to_arm(const struct placer *placer, const struct examination *examined, pid_t tid) {
    const uint64_t tick_bit = UINT64_C(1) << (WIRE_SIGNAL_BESIDE_PRELOAD - 1);
    if (!examined->survey.has_preload || placer->options.settings->placing == WIRE_PLACE_ALL) return true;
    return tid == examined->suspect.tid && !examined->is_inner &&
           !(proc_read_status_bits(tid, "SigBlk") & tick_bit);
}

// Without its hook, a sampler that has fallen silent may have lost its handler, which any visit puts back.
static void arm_threads(struct placer *placer, struct examination *examined, enum wire_visit_order order) {
    pid_list armed = {0}, holders = {0}, wanted = {0};
    bool may_be_deaf =
        examined->resident.lacks_action_hook && examined->suspect.is_silent && !examined->survey.has_preload;
    if (order == WIRE_VISIT_ARM) resident_list_threads(&examined->survey, placer->sampler, &armed, &holders);
    VECTOR_EACH (tid, &examined->tids)
        if (is_ours_to_arm(placer, examined, *tid) &&
            !proc_list_holds(&armed, examined->is_inner ? proc_read_own_id(*tid) : *tid) &&
            (!examined->watched || watch_has_worked(examined->watched, *tid)))
            VECTOR_PUSH(&wanted, *tid);
    const struct suspect *suspect = &examined->suspect;
    bool has_room = armed.count < WIRE_MAX_THREADS;
    if (wanted.count > 1 && has_room)
        placer_postpone(placer, &(struct suspect){suspect->pid, wanted.items[0], .id = suspect->id}, 0);
    if (wanted.count ? has_room : may_be_deaf)
        visit(placer, examined,
              (struct errand){.briefing = {order, .is_beside_preload = true}, .is_for_thread = true},
              wanted.count ? &wanted : &examined->tids);
    VECTOR_FREE(&armed);
    VECTOR_FREE(&holders);
    VECTOR_FREE(&wanted);
}

// The preload's constructor takes this variable away, once it has reported.
static bool awaits_preload(pid_t pid) {
    static const char last_variable[] = "TICKPROF_END=";
    char *path = memory_format("/proc/%d/environ", pid), *variable = NULL;
    FILE *environment = fopen(path, "re");
    bool is_last = false;
    for (size_t room = 0; environment && getdelim(&variable, &room, '\0', environment) > 0;)
        is_last = strcmp(variable, last_variable) == 0;
    if (environment) fclose(environment);
    free(variable);
    free(path);
    return is_last;
}

// Announces a program that nobody has. False where there is nothing to be done for it.
static bool adopt(struct placer *placer, struct examination *examined) {
    struct suspect *suspect = &examined->suspect;
    struct watched *watched = examined->watched;
    if (watched && watched->layout == watch_layout_of(&examined->status)) return !watched->is_settled;
    bool is_wanted = suspect->verdict == WIRE_SAMPLED || wire_verdict_is_placeable(suspect->verdict) ||
                     (suspect->verdict == WIRE_32_BIT && survey_is_for_this_cpu(&examined->survey));
    bool is_as_reported = suspect->id && (!is_wanted || suspect->is_refused) && !(watched && watched->layout);
    bool is_excluded = announce_is_excluded(suspect->pid, placer->options.request->excluded);
    if (suspect->verdict == WIRE_NOT_FOLLOWED || suspect->verdict == WIRE_OTHER_TICKPROF) return false;

    // The scout may have found it together with its parent.
    const struct watched *parent = suspect->id ? NULL : watch_find(&placer->watch, examined->status.parent);
    if (parent) suspect->parent_id = parent->id;
    if (!suspect->id) suspect->id = placer->last_id += 2;
    examined->watched = placer_note_program(placer, suspect->pid, suspect->id, is_as_reported || is_excluded);
    if (!is_as_reported)
        announce_program(placer->options.collector,
                         &(struct newcomer){suspect->pid, suspect->id, suspect->parent_id, NEWCOMER_FOUND},
                         is_excluded ? WIRE_EXCLUDED : WIRE_SAMPLED);
    return !examined->watched->is_settled;
}

// NULL where the sampler that the process has, if any, may be started anew.
static const char *find_other_user(const struct placer *placer, const struct examination *examined) {
    const struct resident *resident = &examined->resident;
    if (!examined->has_resident) return NULL;
    if (resident->is_collecting && resident->run_id != placer->options.ticket->run_id)
        return "is being sampled by another tickprof";
    if (resident_is_borrowed(&examined->survey, placer->sampler, resident, examined->suspect.pid))
        return "shares its memory with another process that is being sampled";
    return NULL;
}

static void settle_with(struct placer *placer, struct examination *examined, const char *cause) {
    examined->watched->is_settled = examined->watched->is_missed = true;
    placer_refuse(placer, examined->suspect.id, cause);
}

static void place(struct placer *placer, struct examination *examined) {
    const char *cause = find_other_user(placer, examined);
    struct proc_stat status;
    map_free(&examined->watched->idle_threads);
    VECTOR_EACH (tid, &examined->tids)
        if (proc_read_stat(examined->suspect.pid, *tid, &status) && status.letter != 'R')
            watch_note_idle(examined->watched, *tid);
    if (cause)
        settle_with(placer, examined, cause);
    else
        visit(placer, examined,
              (struct errand){
                  .briefing = {WIRE_VISIT_START, .is_beside_preload = examined->survey.has_preload}},
              &examined->tids);
}

// Of a process that has reported and then changed its user, nothing more can be found out.
static void examine_hidden(struct placer *placer, struct examination *examined) {
    struct error cause;
    if ((examined->suspect.id && (!examined->watched || examined->watched->is_settled)) ||
        !adopt(placer, examined))
        return;
    permission_explain_need(examined->suspect.pid, &cause);
    settle_with(placer, examined, cause.text);
}

// One that has the preload and is not known has either just reported, or was forked past its hooks.
static bool is_left_to_preload(const struct placer *placer, const struct examination *examined) {
    if (placer->options.settings->placing == WIRE_PLACE_ALL) return false;
    if (!examined->survey.has_preload) return awaits_preload(examined->survey.tid);
    if (examined->watched && examined->watched->layout == watch_layout_of(&examined->status) &&
        !examined->watched->is_settled)
        return false;
    return examined->suspect.id || examined->is_inner || !(examined->status.flags & PROC_HAS_NOT_EXECED);
}

static void examine_open(struct placer *placer, struct examination *examined) {
    struct suspect *suspect = &examined->suspect;
    bool is_changing =
        (examined->has_resident && examined->resident.is_visited) || !survey_is_current(&examined->survey);
    if (is_changing && examined->waited_ns < STALE_VISIT_NS) {
        placer_postpone(placer, suspect, examined->waited_ns);
    } else if (is_sampled_by_us(placer, examined)) {
        if (!suspect->id)
            announce_location(placer->options.collector, suspect->id = examined->resident.process_id,
                              suspect->pid);
        examined->watched = watch_add(&placer->watch, suspect->pid, suspect->id);
        if (examined->resident.is_collecting && !examined->resident.is_confined)
            arm_threads(placer, examined, WIRE_VISIT_ARM);
    } else if (is_left_to_preload(placer, examined)) {
        if (suspect->id && suspect->verdict == WIRE_SAMPLED && examined->survey.has_preload &&
            !find_other_user(placer, examined))
            arm_threads(placer, examined, WIRE_VISIT_START);
    } else if (adopt(placer, examined)) {
        place(placer, examined);
    }
}

// The scout has checked one that it has found itself, and one with a layout has been dealt with before.
static bool is_in_tree(const struct placer *placer, const struct examination *examined) {
    return !examined->suspect.id || (examined->watched && examined->watched->layout) ||
           kin_includes(placer->options.request, examined->suspect.pid);
}

static void examine(struct placer *placer, const struct suspect *suspect, uint64_t waited_ns) {
    struct examination examined = {*suspect, waited_ns, .watched = watch_find(&placer->watch, suspect->pid)};
    struct error ignored;
    if (visits_concern(&placer->visits, suspect->pid)) {
        if (suspect->tid) placer_postpone(placer, suspect, waited_ns);
        return;
    }
    if (!is_in_tree(placer, &examined)) return;
    if (examined.watched) examined.suspect.id = examined.watched->id;
    thread_choice_list(suspect->pid, &examined.tids, &examined.workers);
    if (examined.tids.count && proc_read_stat(suspect->pid, 0, &examined.status)) {
        placer_load_sampler(placer, &ignored);
        examined.is_inner = !proc_shares_namespace(examined.tids.items[0], "pid");
        if (survey_take(&examined.survey, examined.tids.items[0], placer->sampler)) {
            examined.has_resident = examined.survey.sampler &&
                                    resident_read(&examined.survey, placer->sampler, &examined.resident);
            examine_open(placer, &examined);
        } else if ((errno == EACCES || errno == EPERM) && !permission_is_moot(examined.tids.items[0])) {
            examine_hidden(placer, &examined);
        }
    }
    if (examined.suspect.id && examined.workers.count)
        watch_add_workers(&placer->watch, watch_add(&placer->watch, suspect->pid, examined.suspect.id),
                          &examined.workers, false);
    survey_free(&examined.survey);
    VECTOR_FREE(&examined.tids);
    VECTOR_FREE(&examined.workers);
}

void examine_suspect(struct placer *placer, const struct suspect *suspect) {
    if (placer->is_finished) return;
    if (suspect->needs_only_watching)
        watch_add(&placer->watch, suspect->pid, suspect->id);
    else
        examine(placer, suspect, 0);
}

void examine_postponed(struct placer *placer) {
    __typeof__(placer->postponed) due = placer->postponed;
    memset(&placer->postponed, 0, sizeof placer->postponed);
    VECTOR_EACH (each, &due)
        if (!placer->is_finished) examine(placer, &each->suspect, clock_now_ns() - each->since_ns);
    VECTOR_FREE(&due);
}

uint64_t examine_older(struct placer *placer, pid_t pid, uint64_t id, uint64_t parent_id) {
    pid_list tids = {0}, workers = {0};
    bool is_excluded = announce_is_excluded(pid, placer->options.request->excluded);
    if (!id) id = placer->last_id += 2;
    announce_program(placer->options.collector, &(struct newcomer){pid, id, parent_id, NEWCOMER_OLDER},
                     is_excluded ? WIRE_EXCLUDED : WIRE_SAMPLED);
    thread_choice_list(pid, &tids, &workers);
    watch_add_workers(&placer->watch, placer_note_program(placer, pid, id, is_excluded), &workers, true);
    VECTOR_FREE(&tids);
    VECTOR_FREE(&workers);
    examine(placer, &(struct suspect){pid, .id = id, .parent_id = parent_id}, 0);
    return id;
}
