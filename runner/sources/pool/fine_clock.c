#include "sources/pool/fine_clock.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "os/perf_signal.h"
#include "os/proc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

// 0.9 plus a tenth of the golden ratio's inverse, which no small fraction comes close to.
#define PERIOD_PER_INTERVAL 0.9618034
#define THROTTLING_MARGIN 1.25

// In wall time. That gives any share to about a point in 5 s, and more samples would only add to their own
// cost.
#define STAGGERED_GAP_NS 2.5e6

enum {
    ESCORT_FREQUENCY = 4000,
    FIRST_QUEUED_SIGNAL = 32,
    LEAST_ALLOWANCE = 8,
    MAX_ALLOWANCE = 2048,
    // Of the room that is not promised yet, a clock gets one such part. A thread may never use its first, so
    // that part shrinks with the room, which then lasts for thousands.
    FIRST_PART = 64,
    LATER_PART = 8,
    USUAL_FILE_LIMIT = 1024,
    LABEL_BELOW_LIMIT = 3,
};

// Of every thousand signals of a staggered clock, each timer gives so many. They are primes.
static const uint32_t staggered_per_mille[FINE_CLOCK_STAGGERED_TIMERS] = {127, 139, 157, 173, 193, 211};

static uint32_t per_mille_of(const struct fine_clock *clock, size_t index) {
    return clock->event_count == 1 ? 1000 : staggered_per_mille[index];
}

static struct perf_event_attr attributes_for(uint64_t period_ns) {
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK, .sample_period = period_ns};
}

// A minor fault is counted once it is over. The signal of any fault's start could make the kernel begin it
// anew.
static struct perf_event_attr escort_attributes(void) {
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                    .freq = true,
                                    .sample_freq = (uint64_t)MIN(ESCORT_FREQUENCY, perf_max_frequency())};
}

static bool explain(int number, const struct perf_event_attr *attributes, struct error *cause) {
    if (number == EINVAL || number == E2BIG)
        return error_set(cause,
                         "before Linux 5.13 a perf event outlives an exec, where its signal would kill");
    if (number == EMFILE || number == EBADF)
        return error_set(
            cause, "each thread's clock takes one of tickprof's descriptors, and ulimit -Hn is too low");
    return perf_explain(number, attributes, false, cause);
}

static bool lists_timers(struct error *cause) {
    return fine_target_can_be_found() || error_set(cause, "this kernel has no /proc/PID/timers");
}

bool fine_clock_is_allowed(struct error *cause) {
    struct perf_event_attr attributes = attributes_for(NS_PER_SECOND);
    attributes.disabled = attributes.exclude_kernel = attributes.exclude_hv = attributes.remove_on_exec =
        true;
    int event = perf_open(&attributes, 0, -1, -1, 0);
    if (event < 0) return explain(errno, &attributes, cause);
    close(event);
    return lists_timers(cause);
}

int64_t fine_clock_least_interval_ns(void) {
    long rate = perf_max_frequency();
    int64_t unthrottled_ns = rate > 0 ? (int64_t)(THROTTLING_MARGIN * NS_PER_SECOND / (double)rate) : 0;
    return MAX(unthrottled_ns, FINE_CLOCK_LEAST_INTERVAL_NS);
}

uint32_t fine_clock_period_for_interval(int64_t interval_ns) {
    return (uint32_t)((double)interval_ns * PERIOD_PER_INTERVAL);
}

// A single timer always gets the longest, since any other period might happen to be round.
uint32_t fine_clock_period_for_duty(double duty, bool is_staggered) {
    int64_t interval_ns = is_staggered ? MIN((int64_t)(duty * STAGGERED_GAP_NS), NS_PER_MS) : NS_PER_MS;
    return fine_clock_period_for_interval(MAX(interval_ns, fine_clock_least_interval_ns()));
}

// One that few programs have.
int fine_clock_choose_label(void) {
    struct rlimit files = {USUAL_FILE_LIMIT, USUAL_FILE_LIMIT};
    getrlimit(RLIMIT_NOFILE, &files);
    return (int)MIN(files.rlim_cur, USUAL_FILE_LIMIT) - LABEL_BELOW_LIMIT;
}

// Some releases of these two lock up when a task clock reaches the end of its allowance.
static bool can_have_allowance(struct error *cause) {
    struct utsname machine = {0};
    uname(&machine);
    if (strncmp(machine.release, "6.16.", 5) != 0 && strncmp(machine.release, "6.17.", 5) != 0) return true;
    return error_set(cause,
                     "on Linux 6.16 and 6.17 it is not safe in a program that is static, is attached to, "
                     "or uses SIGPROF");
}

// Half of what the thread's limit leaves of its user's queue.
static uint64_t read_queue_room(const struct fine_target *target) {
    char text[4096];
    proc_read(target->pid, target->tid, "status", text, sizeof text);
    char *rest = strstr(text, "\nSigQ:");
    if (!rest) return 0;
    uint64_t queued = strtoull(rest + strlen("\nSigQ:"), &rest, 10);
    return *rest == '/' ? excess(strtoull(rest + 1, NULL, 10), queued) / 2 : 0;
}

// Each timer must get at least one, or it would run without a limit.
static bool share_out_signals(const struct fine_clock *clock, uint32_t count) {
    for (uint32_t index = 0, per_mille = 0, given = 0; index < clock->event_count; index++) {
        per_mille += per_mille_of(clock, index);
        uint32_t share = count * per_mille / 1000 - given;
        if (!share || ioctl(clock->events[index], PERF_EVENT_IOC_REFRESH, share) != 0) return false;
        given += share;
    }
    return true;
}

static bool grant(struct fine_clock *clock, struct wire_fine_slot *slot, uint32_t unused, uint64_t *promised,
                  struct error *cause) {
    uint64_t whole = read_queue_room(&clock->target), room = excess(whole, *promised - clock->allowance);
    double left = whole ? (double)room / (double)whole : 0;
    double part = clock->allowance ? 1.0 / LATER_PART : left * left / FIRST_PART;
    uint64_t allowance = (uint64_t)MIN((double)room * part, MAX_ALLOWANCE);
    allowance = MAX(allowance, MAX(clock->allowance, LEAST_ALLOWANCE * clock->event_count));
    if (allowance > room) {
        if (tgkill(clock->target.pid, clock->target.tid, 0) == 0 || errno != ESRCH)
            error_set(cause, "its signals queue, and ulimit -i leaves too little room for them");
        return false;
    }
    *promised += allowance - clock->allowance;
    clock->allowance = (uint32_t)allowance;
    slot->granted = clock->granted += clock->allowance - unused;
    slot->ring_at = clock->granted - clock->allowance / 2;
    return share_out_signals(clock, clock->allowance - unused);
}

static bool queues(int signal) { return signal >= FIRST_QUEUED_SIGNAL; }

static void close_events(const struct fine_clock *clock, size_t count) {
    for (size_t index = 0; index < count; index++) {
        ioctl(clock->events[index], PERF_EVENT_IOC_DISABLE, 0);
        close(clock->events[index]);
    }
}

// Opens all or none, and sets errno then.
static bool open_events(struct fine_clock *clock, uint32_t count, struct perf_event_attr *attributes,
                        int label) {
    uint64_t mean_period = attributes->sample_period;
    clock->event_count = count;
    for (size_t index = 0; index < count; index++) {
        attributes->sample_period = mean_period * 1000 / per_mille_of(clock, index);
        clock->events[index] = perf_signal_open(attributes, clock->target.tid, clock->target.signal, label);
        attributes->sample_period = mean_period;
        if (clock->events[index] >= 0) continue;
        int number = errno;
        close_events(clock, index);
        errno = number;
        return false;
    }
    return true;
}

bool fine_clock_open(struct fine_clock *clock, const struct fine_target *target, struct wire_fine_slot *slot,
                     int label, bool is_escort, struct error *cause) {
    if (queues(target->signal) && !can_have_allowance(cause)) return false;
    uint32_t asked_ns = slot->request.period_ns,
             least_ns = fine_clock_period_for_interval(FINE_CLOCK_LEAST_INTERVAL_NS);
    uint32_t period_ns = slot->request.period_ns = MAX(asked_ns, least_ns);
    struct perf_event_attr attributes = is_escort ? escort_attributes() : attributes_for(period_ns);
    if (is_escort) label = wire_escort_label(label);
    slot->taken = slot->granted = slot->ring_at = 0;
    *clock = (struct fine_clock){.target = *target};
    if (slot->request.is_staggered && open_events(clock, FINE_CLOCK_STAGGERED_TIMERS, &attributes, label))
        return true;
    slot->request.is_staggered = false;
    return open_events(clock, 1, &attributes, label) ||
           (errno != ESRCH && explain(errno, &attributes, cause));
}

bool fine_clock_start(struct fine_clock *clock, struct wire_fine_slot *slot, uint64_t *promised,
                      struct error *cause) {
    if (queues(clock->target.signal)) return grant(clock, slot, 0, promised, cause);
    for (size_t index = 0; index < clock->event_count; index++)
        if (ioctl(clock->events[index], PERF_EVENT_IOC_ENABLE, 0) != 0) return false;
    return true;
}

bool fine_clock_refill(struct fine_clock *clock, struct wire_fine_slot *slot, uint64_t *promised,
                       struct error *cause) {
    int32_t unused = (int32_t)(clock->granted - slot->taken);
    if (!clock->allowance || unused > (int32_t)clock->allowance / 2) return true;
    return grant(clock, slot, (uint32_t)MAX(unused, 0), promised, cause);
}

void fine_clock_close(struct fine_clock *clock, uint64_t *promised) {
    close_events(clock, clock->event_count);
    *promised -= clock->allowance;
}
