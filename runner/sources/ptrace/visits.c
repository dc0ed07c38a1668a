#include "sources/ptrace/visits.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/ptrace/permission.h"
#include "sources/ptrace/seize.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#define CLAIM_LIMIT_NS NS_PER_SECOND
#define SETTLE_STEP_NS NS_PER_MS

// Without the first, a stop at a system call would leave a SIGTRAP if the runner died.
enum {
    OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC,
    SPAWN_OPTIONS = PTRACE_O_TRACEVFORK | PTRACE_O_TRACEFORK
};

static struct visit *find(const struct visits *visits, pid_t tid) {
    VECTOR_EACH (visit, &visits->under_way)
        if ((*visit)->errand.tid == tid && (*visit)->stage != VISIT_IS_OVER) return *visit;
    return NULL;
}

static struct visit *add(struct visits *visits, const struct errand *errand, enum visit_stage stage) {
    struct visit *visit = memory_zeroed(1, sizeof *visit);
    visit->errand = *errand;
    visit->stage = stage;
    visit->is_own_child = proc_read_status_number(errand->pid, "PPid") == getpid();
    VECTOR_PUSH(&visits->under_way, visit);
    return visit;
}

static void drop_finished(struct visits *visits) {
    size_t kept = 0;
    VECTOR_EACH (visit, &visits->under_way) {
        if ((*visit)->stage == VISIT_IS_OVER)
            visit_free(*visit);
        else
            visits->under_way.items[kept++] = *visit;
    }
    visits->under_way.count = kept;
}

void visits_free(struct visits *visits) {
    VECTOR_EACH (visit, &visits->under_way) visit_free(*visit);
    VECTOR_FREE(&visits->under_way);
    site_cache_free(&visits->context.sites);
}

// NULL where another try may work.
static const char *explain_failure(struct visit *visit) {
    if (errno != EPERM || permission_is_moot(visit->errand.tid)) return NULL;
    permission_explain_need(visit->errand.tid, &visit->cause);
    return visit->cause.text;
}

void visits_stop(struct visits *visits, const struct errand *errand, struct survey *survey) {
    struct visit *visit = add(visits, errand, VISIT_AWAITS_STOP);
    visit->survey = *survey;
    *survey = (struct survey){0};
    bool is_prepared = visit_prepare(visit, &visits->context);
    bool must_wait =
        is_prepared && errand->briefing.order == WIRE_VISIT_START && !survey_claim(&visit->survey);
    if (is_prepared && !must_wait && seize_thread(errand->tid, OPTIONS)) {
        if (ptrace(PTRACE_INTERRUPT, errand->tid, NULL, NULL) != 0)
            ptrace(PTRACE_INTERRUPT, errand->pid, NULL, NULL);
        return;
    }
    const char *cause = is_prepared ? explain_failure(visit) : visit->cause.text;
    if (must_wait || !survey_is_current(&visit->survey)) cause = NULL;
    visit->stage = VISIT_IS_OVER;
    if (visits->context.on_failure) visits->context.on_failure(visits->context.owner, &visit->errand, cause);
    drop_finished(visits);
}

// The thread may still be traced for an exec that has just failed.
bool visits_await_exec(struct visits *visits, const struct errand *errand, bool is_spawn) {
    if (find(visits, errand->tid)) {
        errno = EAGAIN;
        return false;
    }
    if (!seize_thread(errand->tid, OPTIONS | (is_spawn ? SPAWN_OPTIONS : 0))) return false;
    add(visits, errand, is_spawn ? VISIT_AWAITS_SPAWN : VISIT_AWAITS_EXEC);
    return true;
}

void visits_call_off(struct visits *visits, pid_t tid) {
    struct visit *visit = find(visits, tid);
    if (!visit || (visit->stage != VISIT_AWAITS_EXEC && visit->stage != VISIT_AWAITS_SPAWN)) return;
    visit->is_called_off = true;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
}

static void release_newborn(struct visit *child) {
    ptrace(PTRACE_SETOPTIONS, child->errand.tid, NULL, (long)OPTIONS);
    ptrace(PTRACE_CONT, child->errand.tid, NULL, NULL);
    child->stage = VISIT_AWAITS_EXEC;
}

// The child inherits the errand, and the parent is free.
static void on_spawn(struct visits *visits, struct visit *parent) {
    unsigned long born = 0;
    if (ptrace(PTRACE_GETEVENTMSG, parent->errand.tid, NULL, &born) != 0) return;
    struct errand errand = parent->errand;
    errand.pid = errand.tid = (pid_t)born;
    struct visit *child = find(visits, errand.tid);
    if (child) {
        child->errand = errand;
        release_newborn(child);
    } else {
        add(visits, &errand, VISIT_IS_UNBORN);
    }
    if (ptrace(PTRACE_DETACH, parent->errand.tid, NULL, NULL) == 0) parent->stage = VISIT_IS_OVER;
}

// A thread that execs takes the id of its process, whose own thread is gone without a report.
static struct visit *follow_exec(struct visits *visits, pid_t pid) {
    unsigned long former = (unsigned long)pid;
    ptrace(PTRACE_GETEVENTMSG, pid, NULL, &former);
    struct visit *visit = find(visits, (pid_t)former), *displaced = find(visits, pid);
    if (displaced && displaced != visit) displaced->stage = VISIT_IS_OVER;
    if (visit) visit->errand.tid = pid;
    return visit;
}

static void on_stop(struct visits *visits, struct visit *visit, int wait_status) {
    int event = wait_status >> 16;
    if (event == PTRACE_EVENT_VFORK || event == PTRACE_EVENT_FORK)
        on_spawn(visits, visit);
    else if (visit->stage == VISIT_IS_UNBORN)
        release_newborn(visit);
    else
        visit_on_stop(visit, &visits->context, wait_status);
}

bool visits_on_wait(struct visits *visits, pid_t tid, int wait_status) {
    int event = WIFSTOPPED(wait_status) ? wait_status >> 16 : 0;
    struct visit *visit = event == PTRACE_EVENT_EXEC ? follow_exec(visits, tid) : find(visits, tid);
    bool is_own_affair = visit || event;
    if (!visit && event) {
        add(visits, &(struct errand){.pid = tid, .tid = tid}, VISIT_IS_UNCLAIMED)->deadline_ns =
            clock_now_ns() + CLAIM_LIMIT_NS;
    } else if (visit && WIFSTOPPED(wait_status)) {
        on_stop(visits, visit, wait_status);
    } else if (visit) {
        const struct visit_context *context = &visits->context;
        visit->stage = VISIT_IS_OVER;
        is_own_affair = !(visit->is_own_child && tid == visit->errand.pid);
        if (context->on_failure && !visit->errand.is_at_exec)
            context->on_failure(context->owner, &visit->errand, NULL);
    }
    drop_finished(visits);
    return is_own_affair;
}

bool visits_concern(const struct visits *visits, pid_t pid) {
    VECTOR_EACH (visit, &visits->under_way)
        if ((*visit)->errand.pid == pid && (*visit)->stage != VISIT_IS_OVER) return true;
    return false;
}

void visits_sweep(struct visits *visits) {
    VECTOR_EACH (each, &visits->under_way) {
        struct visit *visit = *each;
        const struct errand *errand = &visit->errand;
        if (visit->stage == VISIT_IS_UNCLAIMED && clock_now_ns() > visit->deadline_ns)
            ptrace(PTRACE_DETACH, errand->tid, NULL, NULL);
        if (!seize_holds(errand->tid) && (!seize_holds(errand->pid) || find(visits, errand->pid) == visit))
            visit->stage = VISIT_IS_OVER;
    }
    drop_finished(visits);
}

// The report stays until the thread is resumed, so a signal that it was taking outlives the runner. The end
// of the runner's own child is left to whoever waits for that.
static bool take_stop(struct visits *visits, pid_t tid, bool may_reap) {
    siginfo_t report = {0};
    if (waitid(P_PID, (id_t)tid, &report, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 || !report.si_pid)
        return false;
    int wait_status = report.si_status << 8 | 0x7f;
    struct visit *visit = find(visits, tid);
    if (report.si_code == CLD_KILLED && report.si_status == 0x7f) { // gVisor's waitid garbles a stop.
        if (waitpid(tid, &wait_status, WNOHANG | __WALL) != tid) return false;
    } else if (report.si_code != CLD_TRAPPED) {
        if (!visit) return false;
        if (may_reap) waitpid(tid, NULL, WNOHANG | __WALL);
        wait_status = 0;
    } else if (visit && visit->stage == VISIT_IS_UNCLAIMED) {
        return false;
    }
    visits_on_wait(visits, tid, wait_status);
    return true;
}

void visits_take_stops(struct visits *visits) {
    for (size_t index = 0; index < visits->under_way.count; index++) {
        const struct visit *visit = visits->under_way.items[index];
        pid_t tid = visit->errand.tid, pid = visit->errand.pid;
        if (!take_stop(visits, tid, !visit->is_own_child || tid != pid) && tid != pid)
            take_stop(visits, pid, false);
    }
}

void visits_sleep(int64_t limit_ns) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGCHLD);
    sigtimedwait(&only, NULL, &(struct timespec){.tv_nsec = limit_ns});
}

void visits_settle(struct visits *visits, int64_t limit_ns) {
    if (!visits->under_way.count) return;
    visits_sweep(visits);
    for (uint64_t end_ns = clock_now_ns() + (uint64_t)limit_ns;
         visits_take_stops(visits), visits->under_way.count && clock_now_ns() < end_ns;)
        visits_sleep(SETTLE_STEP_NS);
    raise(SIGCHLD);
}
