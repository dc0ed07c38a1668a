#include "sources/ptrace/tracer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/process_status.h"
#include "sources/ptrace/examine.h"
#include "sources/ptrace/kin.h"
#include "sources/ptrace/warden.h"

#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#define POSTPONE_NS (2 * NS_PER_MS)
#define SWEEP_EVERY_NS (100 * NS_PER_MS)
#define SETTLE_LIMIT_NS (500 * NS_PER_MS)
#define ATTACH_LIMIT_NS (2 * NS_PER_SECOND) // Then the run begins, and the target is placed when it can be.
#define STEP_NS (200 * NS_PER_US)

struct tracer {
    struct placer placer;
    struct scout *scout;
    uint64_t next_postponed_ns, next_sweep_ns;

    // When attaching.
    struct warden_orders warden_orders;
    struct warden warden;
    uint64_t attach_deadline_ns;
};

struct tracer *tracer_create(const struct tracer_options *options) {
    struct tracer *tracer = memory_zeroed(1, sizeof *tracer);
    placer_start(&tracer->placer, options);
    tracer->scout = scout_create(options->settings, options->request, options->main_verdict);
    int descriptor = scout_descriptor(tracer->scout);
    epoll_ctl(options->epoll, EPOLL_CTL_ADD, descriptor,
              &(struct epoll_event){.events = EPOLLIN, .data.fd = descriptor});
    return tracer;
}

void tracer_free(struct tracer *tracer) {
    if (!tracer) return;
    placer_free(&tracer->placer);
    scout_free(tracer->scout);
    VECTOR_FREE(&tracer->warden_orders.older);
    free(tracer);
}

void tracer_await_main(struct tracer *tracer, pid_t pid) {
    placer_await_exec(&tracer->placer, pid, pid, tracer->placer.options.ticket, false);
}

struct link {
    pid_t pid, parent;
};

// Each after its parent. This tickprof may be among the target's descendants.
static void list_tree(const struct source_request *request, pid_list *tree) {
    pid_list all = {0};
    VECTOR(struct link) links = {0};
    if (request->follows_children) proc_list(0, &all);
    VECTOR_EACH (pid, &all) {
        struct proc_stat status;
        if (*pid != getpid() && proc_read_stat(*pid, 0, &status)) VECTOR_PUSH(&links, {*pid, status.parent});
    }
    VECTOR_PUSH(tree, request->main_pid);
    for (size_t index = 0; index < tree->count && tree->count <= links.count + 1; index++)
        VECTOR_EACH (link, &links)
            if (link->parent == tree->items[index]) VECTOR_PUSH(tree, link->pid);
    VECTOR_FREE(&all);
    VECTOR_FREE(&links);
}

bool tracer_attach(struct tracer *tracer, struct error *error) {
    struct placer *placer = &tracer->placer;
    const struct source_request *request = placer->options.request;
    if (!placer_load_sampler(placer, error)) return false;
    tracer->warden_orders = (struct warden_orders){
        placer->sampler, placer->options.ticket->run_id, .start_ns = clock_read_ns(CLOCK_BOOTTIME),
        .ticks_interrupt_calls = placer->options.settings->shields_calls};
    list_tree(request, &tracer->warden_orders.older);
    tracer->warden = warden_start(&tracer->warden_orders);
    tracer->attach_deadline_ns = clock_now_ns() + ATTACH_LIMIT_NS;
    examine_older(placer, request->main_pid, request->main_id, 0);
    return true;
}

// The visit itself can fail too, as when the pool is out of the target's reach.
static bool is_target_visited(struct tracer *tracer) {
    struct placer *placer = &tracer->placer;
    struct survey survey;
    struct resident resident = {0};
    bool is_ours = survey_take(&survey, placer->options.request->main_pid, placer->sampler) &&
                   resident_read(&survey, placer->sampler, &resident) &&
                   resident.run_id == placer->options.ticket->run_id;
    survey_free(&survey);
    if (is_ours && !resident.is_visited && resident.state != WIRE_PLACED_ACTIVE && !resident.has_started)
        error_set(&placer->main_refusal,
                  "it could not map tickprof's shared memory: it has no free descriptor, too low a limit on "
                  "memory, or no way to tickprof's socket");
    return is_ours && resident.is_visited;
}

bool tracer_is_attaching(struct tracer *tracer) {
    struct placer *placer = &tracer->placer;
    return clock_now_ns() < tracer->attach_deadline_ns && !*placer->main_refusal.text &&
           (placer->visits.under_way.count || placer->postponed.count || is_target_visited(tracer));
}

bool tracer_attach_descendants(struct tracer *tracer, struct error *error) {
    struct placer *placer = &tracer->placer;
    if (*placer->main_refusal.text) return error_set(error, "%s", placer->main_refusal.text);
    const pid_list *older = &tracer->warden_orders.older;
    for (size_t index = 1; index < older->count; index++) {
        struct proc_stat status;
        const struct watched *parent = proc_read_stat(older->items[index], 0, &status)
                                           ? watch_find(&placer->watch, status.parent)
                                           : NULL;
        if (parent && process_status_is_running(older->items[index]))
            examine_older(placer, older->items[index], 0, parent->id);
        visits_take_stops(&placer->visits);
    }
    return true;
}

// The caller names its thread as its own pid namespace does.
static pid_t find_thread(pid_t pid, pid_t own_id) {
    pid_list tids = {0};
    pid_t found =
        proc_shares_namespace(pid, "pid") && proc_read_status_number(own_id, "Tgid") == pid ? own_id : 0;
    if (!found) proc_list(pid, &tids);
    VECTOR_EACH (tid, &tids)
        if (!found && proc_read_own_id(*tid) == own_id) found = *tid;
    VECTOR_FREE(&tids);
    return found;
}

// gVisor names whoever asks as the peer of a socket.
static pid_t find_caller(const struct tracer *tracer, pid_t peer, pid_t tid) {
    if (peer != getpid()) return peer;
    pid_t pid = (pid_t)proc_read_status_number(tid, "Tgid");
    return pid > 0 && kin_includes(tracer->placer.options.request, pid) ? pid : 0;
}

bool tracer_on_exec_call(struct tracer *tracer, pid_t peer, const struct wire_exec_call *call) {
    pid_t pid = find_caller(tracer, peer, (pid_t)call->tid);
    pid_t tid = pid > 0 && call->tid > 0 ? find_thread(pid, (pid_t)call->tid) : 0;
    if (!tid || call->ticket.process_id == EVENT_FROM_RUNNER) return false;
    if (call->step != WIRE_AFTER_FAILURE)
        return placer_await_exec(&tracer->placer, pid, tid, &call->ticket, call->step == WIRE_BEFORE_SPAWN);
    visits_call_off(&tracer->placer.visits, tid);
    return false;
}

bool tracer_on_wait(struct tracer *tracer, pid_t pid, int wait_status) {
    return visits_on_wait(&tracer->placer.visits, pid, wait_status);
}

void tracer_take_stops(struct tracer *tracer) {
    visits_sleep(STEP_NS);
    visits_take_stops(&tracer->placer.visits);
}

void tracer_on_readable(struct tracer *tracer, int descriptor) {
    if (descriptor != scout_descriptor(tracer->scout)) {
        watch_on_readable(&tracer->placer.watch, descriptor);
        return;
    }
    suspect_list suspects = {0};
    scout_take_suspects(tracer->scout, &suspects);
    VECTOR_EACH (suspect, &suspects) examine_suspect(&tracer->placer, suspect);
    VECTOR_FREE(&suspects);
}

uint64_t tracer_poll(struct tracer *tracer) {
    struct placer *placer = &tracer->placer;
    uint64_t now_ns = clock_now_ns();
    if (placer->postponed.count && now_ns >= tracer->next_postponed_ns) {
        examine_postponed(placer);
        tracer->next_postponed_ns = clock_now_ns() + POSTPONE_NS;
    }
    if (placer->visits.under_way.count && now_ns >= tracer->next_sweep_ns) {
        visits_sweep(&placer->visits);
        tracer->next_sweep_ns = now_ns + SWEEP_EVERY_NS;
    }
    uint64_t next_ns = watch_poll(&placer->watch, false);
    if (placer->postponed.count) next_ns = MIN(next_ns, tracer->next_postponed_ns);
    return placer->visits.under_way.count ? MIN(next_ns, tracer->next_sweep_ns) : next_ns;
}

bool tracer_review(struct tracer *tracer, const struct batch *batch) {
    return scout_review(tracer->scout, batch);
}

bool tracer_has_target(const struct tracer *tracer) {
    const struct watch *watch = &tracer->placer.watch;
    return watch->processes.count && watch->processes.items[0]->id == tracer->placer.options.request->main_id;
}

void tracer_finish(struct tracer *tracer) {
    struct placer *placer = &tracer->placer;
    if (placer->is_finished) return;
    watch_poll(&placer->watch, true);
    if (placer->options.settings->is_attached) watch_post_last_clocks(&placer->watch);
    watch_free(&placer->watch);
    placer->is_finished = true;
}

void tracer_settle(struct tracer *tracer) { visits_settle(&tracer->placer.visits, SETTLE_LIMIT_NS); }

void tracer_leave(struct tracer *tracer) { warden_finish(&tracer->warden); }
