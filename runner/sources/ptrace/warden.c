#include "sources/ptrace/warden.h"

#include "base/clock.h"
#include "sources/ptrace/filters.h"
#include "sources/ptrace/permission.h"
#include "sources/ptrace/thread_choice.h"
#include "sources/ptrace/visits.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_LEAVING_NS (8 * NS_PER_MS) // Spares a busy process the stop.
#define STEP_NS NS_PER_MS
#define LIMIT_NS (5 * NS_PER_SECOND)
#define STALE_VISIT_NS NS_PER_SECOND
#define START_ROUNDING_NS (20 * NS_PER_MS)

enum { MAX_VISITS = 64 }; // At once. Each takes a descriptor.

struct round {
    const struct warden_orders *orders;
    struct visits visits;
    uint64_t elapsed_ns;
    pid_list refused;
};

static void on_failure(void *owner, const struct errand *errand, const char *cause) {
    struct round *round = owner;
    if (cause && proc_read_status_number(errand->tid, "TracerPid") <= 0)
        VECTOR_PUSH(&round->refused, errand->pid);
}

// A thread that holds a signal stack has to come in any case. Zero where nothing is left to do.
static pid_t choose_visitor(const struct survey *survey, const struct sampler *sampler,
                            const struct resident *resident, pid_t pid, const pid_list *tids) {
    pid_list armed = {0}, own_ids = {0}, holders = {0};
    bool is_inner = !proc_shares_namespace(survey->tid, "pid");
    resident_list_threads(survey, sampler, &armed, &own_ids);
    VECTOR_EACH (tid, tids)
        if (own_ids.count && proc_list_holds(&own_ids, is_inner ? proc_read_own_id(*tid) : *tid))
            VECTOR_PUSH(&holders, *tid);
    pid_t visitor = holders.count                         ? holders.items[0]
                    : resident->state == WIRE_PLACED_IDLE ? 0
                                                          : thread_choice_pick(pid, tids);
    VECTOR_FREE(&armed);
    VECTOR_FREE(&own_ids);
    VECTOR_FREE(&holders);
    return visitor;
}

static void stop_visitor(struct round *round, struct errand *errand, struct survey *survey,
                         const struct resident *resident) {
    struct error ignored;
    pid_list visitor = {&errand->tid, 1, 1};
    enum filter_verdict filters =
        resident->state == WIRE_PLACED_ACTIVE ? FILTERS_ALLOW : filters_judge(&visitor, false, &ignored);
    errand->reads_filters = filters == FILTERS_NEED_READING;
    if (filters == FILTERS_MAY_KILL)
        VECTOR_PUSH(&round->refused, errand->pid);
    else
        visits_stop(&round->visits, errand, survey);
}

// Returns whether the process needs another look.
static bool clear(struct round *round, pid_t pid) {
    if (round->visits.under_way.count >= MAX_VISITS || visits_concern(&round->visits, pid)) return true;
    const struct sampler *sampler = round->orders->sampler;
    pid_list tids = {0}, workers = {0};
    struct survey survey = {0};
    struct resident resident = {0};
    struct errand errand = {pid, .briefing = {WIRE_VISIT_LEAVE, .ticket.run_id = round->orders->run_id}};
    thread_choice_list(pid, &tids, &workers);
    bool is_ours = tids.count && !proc_list_holds(&round->refused, pid) &&
                   survey_take(&survey, tids.items[0], sampler) &&
                   resident_read(&survey, sampler, &resident) && resident.run_id == round->orders->run_id &&
                   !resident_is_borrowed(&survey, sampler, &resident, pid);
    bool is_visited = is_ours && resident.is_visited && round->elapsed_ns < STALE_VISIT_NS;
    if (is_ours) errand.tid = choose_visitor(&survey, sampler, &resident, pid, &tids);
    if (errand.tid && !is_visited && round->elapsed_ns >= OWN_LEAVING_NS)
        stop_visitor(round, &errand, &survey, &resident);
    survey_free(&survey);
    VECTOR_FREE(&tids);
    VECTOR_FREE(&workers);
    return errand.tid || is_visited;
}

static void add_new_processes(const struct warden *warden, pid_list *seen, pid_list *open) {
    pid_list all = {0};
    proc_list(0, &all);
    VECTOR_EACH (pid, &all) {
        struct proc_stat status;
        if (proc_list_holds(seen, *pid)) continue;
        VECTOR_PUSH(seen, *pid);
        if (proc_list_holds(&warden->orders->older, *pid) ||
            (proc_read_stat(*pid, 0, &status) &&
             status.start_ns + START_ROUNDING_NS >= warden->orders->start_ns))
            VECTOR_PUSH(open, *pid);
    }
    VECTOR_FREE(&all);
}

// A process may fork until it has left, so the list is read again at the end.
static void clear_all(const struct warden *warden) {
    struct round round = {
        warden->orders, .visits.context = {warden->orders->sampler, .owner = &round, .on_failure = on_failure,
                                           .ticks_interrupt_calls = warden->orders->ticks_interrupt_calls}};
    pid_list seen = {0}, open = {0};
    uint64_t start_ns = clock_now_ns();
    add_new_processes(warden, &seen, &open);
    for (bool was_needed = false; open.count && (round.elapsed_ns = clock_now_ns() - start_ns) < LIMIT_NS;) {
        size_t kept = 0;
        VECTOR_EACH (pid, &open)
            if (clear(&round, *pid)) open.items[kept++] = *pid;
        open.count = kept;
        if (!kept && was_needed) add_new_processes(warden, &seen, &open);
        was_needed = kept;
        if (round.visits.under_way.count)
            visits_settle(&round.visits, 10 * STEP_NS);
        else if (kept)
            nanosleep(&(struct timespec){.tv_nsec = STEP_NS}, NULL);
    }
    visits_free(&round.visits);
    VECTOR_FREE(&round.refused);
    VECTOR_FREE(&seen);
    VECTOR_FREE(&open);
}

// `pkill tickprof` must leave it to its job, and so must a signal to the group.
static __attribute__((noreturn)) void serve(const struct warden *warden, int channel) {
    setsid();
    prctl(PR_SET_NAME, PERMISSION_WARDEN_NAME);
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(channel, 0);
    closefrom(1);
    while (read(0, &(char){0}, 1) < 0 && errno == EINTR) continue;
    clear_all(warden);
    _exit(0);
}

struct warden warden_start(const struct warden_orders *orders) {
    struct warden warden = {orders, .channel = -1};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return warden;
    if ((warden.pid = fork()) == 0) serve(&warden, ends[0]);
    close(ends[0]);
    warden.channel = ends[1];
    return warden;
}

// A helper that the runner has forked may hold the channel too, so closing it would not do.
void warden_finish(struct warden *warden) {
    if (!warden->orders) return;
    int wait_status = -1;
    if (warden->pid > 0 && write(warden->channel, "", 1) == 1) waitpid(warden->pid, &wait_status, 0);
    if (wait_status != 0) clear_all(warden);
    if (warden->channel >= 0) close(warden->channel);
    *warden = (struct warden){0};
}
