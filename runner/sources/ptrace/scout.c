#include "sources/ptrace/scout.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "os/proc.h"
#include "os/process_status.h"
#include "sources/ptrace/kin.h"
#include "sources/ptrace/roster.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define SILENT_CPU_NS NS_PER_MS           // A hook reports long before a new thread or process has used that.
#define IDLE_THREAD_NS (100 * NS_PER_MS)  // After that it is left to its process's clock.
#define SPAWN_LIMIT_NS (100 * NS_PER_MS)  // For a parent to name its child.
#define LISTING_EVERY_NS (50 * NS_PER_MS) // Where the kernel does not say which id came last.
#define EXEC_LIMIT_NS (30 * NS_PER_MS)
#define RECENT_NS (200 * NS_PER_MS)
#define MAX_PATIENCE_NS NS_PER_SECOND
#define MAX_LATE_PATIENCE_NS (32 * NS_PER_MS)

enum {
    MAX_NEW_IDS = 1024, // In a round. With more, /proc is listed.
    MAX_LOOKS = 64,     // In a round, at candidates that have been looked at before.
    RECENT_CLOCKS = 8,  // In a round, and one more in turn.
    PATIENCE_INTERVALS = 2,
};

struct candidate {
    pid_t id;
    pid_t pid, parent; // Zero before the first look.
    uint64_t since_ns;
    bool is_kin;
    bool is_ripe; // It is a suspect unless the next round brings word of it.
};

struct scout {
    const struct wire_settings *settings;
    const struct source_request *request;
    enum wire_verdict main_verdict;
    struct roster roster;
    VECTOR(struct candidate) candidates;
    int id_file;
    long last_id;
    struct map listed; // The processes of the last listing.
    uint64_t next_listing_ns, round;

    int wake;
    pthread_mutex_t lock; // Guards the rest.
    suspect_list suspects;
};

struct scout *scout_create(const struct wire_settings *settings, const struct source_request *request,
                           enum wire_verdict main_verdict) {
    struct scout *scout = memory_zeroed(1, sizeof *scout);
    scout->settings = settings;
    scout->request = request;
    scout->main_verdict = main_verdict;
    scout->id_file = proc_open_last_pid();
    scout->last_id = proc_last_pid(scout->id_file);
    scout->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&scout->lock, NULL);
    return scout;
}

void scout_free(struct scout *scout) {
    roster_free(&scout->roster);
    VECTOR_FREE(&scout->candidates);
    VECTOR_FREE(&scout->suspects);
    map_free(&scout->listed);
    if (scout->id_file >= 0) close(scout->id_file);
    if (scout->wake >= 0) close(scout->wake);
    free(scout);
}

int scout_descriptor(const struct scout *scout) { return scout->wake; }

void scout_take_suspects(struct scout *scout, suspect_list *suspects) {
    eventfd_read(scout->wake, &(eventfd_t){0});
    pthread_mutex_lock(&scout->lock);
    VECTOR_EACH (suspect, &scout->suspects) VECTOR_PUSH(suspects, *suspect);
    scout->suspects.count = 0;
    pthread_mutex_unlock(&scout->lock);
}

static void report(struct scout *scout, struct suspect suspect) {
    pthread_mutex_lock(&scout->lock);
    VECTOR_PUSH(&scout->suspects, suspect);
    pthread_mutex_unlock(&scout->lock);
    eventfd_write(scout->wake, 1);
}

static struct suspect suspect_of(const struct member *member, pid_t tid) {
    return (struct suspect){member->pid, tid, member->id, .verdict = member->verdict,
                            .is_refused = member->is_refused};
}

static const struct candidate *find_candidate(const struct scout *scout, pid_t id) {
    VECTOR_EACH (candidate, &scout->candidates)
        if (candidate->id == id) return candidate;
    return NULL;
}

static void add_candidate(struct scout *scout, pid_t id, uint64_t now_ns) {
    if (!roster_knows(&scout->roster, id)) VECTOR_PUSH(&scout->candidates, {.id = id, .since_ns = now_ns});
}

static void list_processes(struct scout *scout, uint64_t now_ns) {
    pid_list all = {0};
    struct map listed = {0};
    proc_list(0, &all);
    VECTOR_EACH (pid, &all) {
        if (!map_get(&scout->listed, MAP_KEY(*pid, 0)) && !find_candidate(scout, *pid))
            add_candidate(scout, *pid, now_ns);
        map_put(&listed, MAP_KEY(*pid, 0), true);
    }
    map_free(&scout->listed);
    scout->listed = listed;
    scout->next_listing_ns = now_ns + LISTING_EVERY_NS;
    VECTOR_FREE(&all);
}

static void find_new_ids(struct scout *scout, uint64_t now_ns) {
    long first = scout->last_id + 1, last = scout->last_id = proc_last_pid(scout->id_file);
    bool are_listed = last && last >= first - 1 && last - first < MAX_NEW_IDS;
    for (long id = first; are_listed && id <= last; id++) add_candidate(scout, (pid_t)id, now_ns);
    if (!are_listed && last) map_free(&scout->listed);
    if (!are_listed && (last || now_ns >= scout->next_listing_ns)) list_processes(scout, now_ns);
}

// A process that only waits, as the middle of a double fork does, may be a candidate for ever.
static const struct member *nearest_member(const struct scout *scout, const struct candidate *candidate) {
    for (size_t steps = 0; candidate && steps <= scout->candidates.count; steps++) {
        const struct member *member =
            roster_find(&scout->roster, candidate->id == candidate->pid ? candidate->parent : candidate->pid);
        if (member) return member;
        candidate =
            find_candidate(scout, candidate->id == candidate->pid ? candidate->parent : candidate->pid);
    }
    return NULL;
}

// These return whether it stays a candidate.

static bool look_at_thread(struct candidate *candidate, uint64_t now_ns) {
    struct proc_schedule schedule;
    if (!proc_read_schedule(candidate->pid, candidate->id, &schedule)) return false;
    candidate->is_ripe = schedule.cpu_ns >= SILENT_CPU_NS;
    return candidate->is_ripe || now_ns < candidate->since_ns + IDLE_THREAD_NS;
}

// The child of a vfork or a spawn is on its parent's memory until it execs, and uses little time there.
static bool look_at_process(const struct scout *scout, struct candidate *candidate, uint64_t now_ns) {
    struct proc_stat status;
    const struct member *above = nearest_member(scout, candidate);
    if (!scout->request->follows_children || !above || above->verdict == WIRE_OTHER_TICKPROF ||
        !proc_read_stat(candidate->pid, 0, &status) || status.letter == 'Z')
        return false;
    if (!candidate->is_kin && !(candidate->is_kin = kin_includes(scout->request, candidate->pid)))
        return false;
    candidate->is_ripe =
        now_ns > above->spawning_since_ns + SPAWN_LIMIT_NS &&
        (!(status.flags & PROC_HAS_NOT_EXECED) || process_status_cpu_ns(candidate->pid) >= 2 * SILENT_CPU_NS);
    return true;
}

// An id is given out a moment before /proc shows it, so one that is missing gets a second look.
static bool look(const struct scout *scout, struct candidate *candidate, uint64_t now_ns) {
    if (!candidate->pid) {
        long pid = proc_read_status_number(candidate->id, "Tgid");
        if (pid <= 0) return candidate->since_ns == now_ns;
        candidate->pid = (pid_t)pid;
        if (pid == candidate->id) candidate->parent = (pid_t)proc_read_status_number(candidate->id, "PPid");
    }
    if (candidate->pid == candidate->id) return look_at_process(scout, candidate, now_ns);
    return roster_find(&scout->roster, candidate->pid) && look_at_thread(candidate, now_ns);
}

static void report_candidate(struct scout *scout, const struct candidate *candidate) {
    const struct member *member = nearest_member(scout, candidate);
    if (member && candidate->pid != candidate->id)
        report(scout, suspect_of(member, candidate->id));
    else if (member)
        report(scout, (struct suspect){.pid = candidate->pid, .parent_id = member->id});
}

// Parents come before their children, and must still be found by them.
static bool review_candidates(struct scout *scout, uint64_t now_ns) {
    size_t count = scout->candidates.count, kept = 0, share = count / MAX_LOOKS + 1;
    bool *stays = memory_zeroed(count + 1, sizeof *stays), is_any_ripe = false;
    for (size_t index = 0; index < count; index++) {
        struct candidate *candidate = &scout->candidates.items[index];
        if (roster_knows(&scout->roster, candidate->id)) continue;
        if (candidate->is_ripe)
            report_candidate(scout, candidate);
        else
            stays[index] =
                (candidate->pid && (index + scout->round) % share) || look(scout, candidate, now_ns);
        is_any_ripe |= stays[index] && candidate->is_ripe;
    }
    for (size_t index = 0; index < count; index++)
        if (stays[index]) scout->candidates.items[kept++] = scout->candidates.items[index];
    scout->candidates.count = kept;
    free(stays);
    return is_any_ripe;
}

static void add_threads(struct scout *scout, pid_t pid, uint64_t now_ns) {
    pid_list tids = {0};
    proc_list(pid, &tids);
    VECTOR_EACH (tid, &tids)
        if (!roster_knows(&scout->roster, *tid) && !find_candidate(scout, *tid))
            add_candidate(scout, *tid, now_ns);
    VECTOR_FREE(&tids);
}

// A thread without a fine clock has only ticks.
static uint64_t ticking_interval_ns(const struct scout *scout) {
    return (uint64_t)MAX(scout->request->interval_ns, scout->request->tick_ns);
}

// Each alarm doubles the time until the next, since some programs cannot be helped.
static void check_clock(struct scout *scout, struct member *member, uint64_t now_ns, bool is_silent) {
    uint64_t cpu_ns = process_status_cpu_ns(member->pid),
             accounted_ns = member->clock_base_ns + member->sampled_ns;
    member->has_ended |= !cpu_ns && !process_status_exists(member->pid);
    if (!member->patience_ns) member->patience_ns = PATIENCE_INTERVALS * ticking_interval_ns(scout);
    bool is_alarming = member->clock_base_ns && excess(cpu_ns, accounted_ns) > member->patience_ns;
    if (is_alarming) {
        struct suspect suspect = suspect_of(member, 0);
        suspect.is_silent = is_silent;
        member->patience_ns =
            MAX(member->patience_ns,
                MIN(2 * member->patience_ns, is_silent ? MAX_PATIENCE_NS : MAX_LATE_PATIENCE_NS));
        report(scout, suspect);
        if (!member->is_placed && !member->is_inner) add_threads(scout, member->pid, now_ns);
    }
    if (is_alarming || !member->clock_base_ns || cpu_ns < accounted_ns)
        member->clock_base_ns = cpu_ns, member->sampled_ns = 0;
}

// Its call may not have reached the runner, as from another network namespace.
static bool awaits_placing(const struct scout *scout, const struct member *member, uint64_t now_ns) {
    return member->is_in_exec && !member->is_refused &&
           wire_is_for_placing(scout->settings, member->verdict) && now_ns < member->heard_ns + EXEC_LIMIT_NS;
}

// An exec is most likely in a process that has just been busy, or has just begun.
static bool review_members(struct scout *scout, uint64_t now_ns) {
    bool is_urgent = false;
    size_t recent = 0, index = 0, share = scout->roster.by_pid.count;
    MAP_EACH (entry, &scout->roster.by_pid) {
        struct member *member = entry->pointer;
        bool has_turn = index++ == scout->round % share;
        if (member->has_ended) continue;
        if (member->wants_watching)
            report(scout, (struct suspect){member->pid, .id = member->id, .needs_only_watching = true});
        member->wants_watching = false;
        uint64_t silence_ns = excess(now_ns, member->heard_ns);
        bool is_awaited = awaits_placing(scout, member, now_ns);
        if (is_awaited && !member->patience_ns) member->patience_ns = SILENT_CPU_NS;
        bool is_silent = silence_ns > ticking_interval_ns(scout);
        if (is_awaited || ((is_silent || member->is_late) &&
                           (has_turn || (silence_ns < RECENT_NS && recent++ < RECENT_CLOCKS))))
            check_clock(scout, member, now_ns, is_silent);
        is_urgent |= is_awaited;
    }
    return is_urgent;
}

bool scout_review(struct scout *scout, const struct batch *batch) {
    uint64_t now_ns = batch->complete_until_ns;
    if (!scout->round)
        roster_add(&scout->roster, scout->request->main_id, scout->request->main_pid, scout->main_verdict);
    roster_learn(&scout->roster, batch);
    find_new_ids(scout, now_ns);
    bool is_urgent = review_members(scout, now_ns);
    is_urgent |= review_candidates(scout, now_ns);
    roster_purge(&scout->roster);
    scout->round++;
    return is_urgent;
}
