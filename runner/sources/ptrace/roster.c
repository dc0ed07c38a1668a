#include "sources/ptrace/roster.h"

#include "base/memory.h"

static struct member *find_by_id(const struct roster *roster, uint64_t id) {
    return map_get_pointer(&roster->by_id, MAP_KEY(id, 0));
}

struct member *roster_find(const struct roster *roster, pid_t pid) {
    return map_get_pointer(&roster->by_pid, MAP_KEY(pid, 0));
}

bool roster_knows(const struct roster *roster, pid_t id) {
    return roster_find(roster, id) || map_get(&roster->threads, MAP_KEY(id, 0));
}

static struct member *find_or_add(struct roster *roster, uint64_t id, const struct member *parent) {
    struct member *member = find_by_id(roster, id);
    if (member) return member;
    member = memory_copy(&(struct member){.id = id}, sizeof *member);
    if (parent) {
        member->is_inner = parent->is_inner;
        member->is_placed = member->wants_watching = parent->is_placed;
        member->verdict = parent->verdict;
    }
    map_put_pointer(&roster->by_id, MAP_KEY(id, 0), member);
    return member;
}

static void set_pid(struct roster *roster, struct member *member, pid_t pid) {
    if (member->pid || pid <= 0) return;
    struct member *earlier = roster_find(roster, pid);
    if (earlier) earlier->has_ended = true;
    map_put_pointer(&roster->by_pid, MAP_KEY(member->pid = pid, 0), member);
}

void roster_add(struct roster *roster, uint64_t id, pid_t pid, enum wire_verdict verdict) {
    struct member *member = find_or_add(roster, id, NULL);
    set_pid(roster, member, pid);
    member->verdict = verdict;
}

static void on_program(struct roster *roster, const struct event *event) {
    const struct program_event *program = &event->program;
    struct member *parent = find_by_id(roster, program->parent_id),
                  *member = find_or_add(roster, event->process_id, parent);
    member->is_inner |= program->starts_pid_namespace;
    if (!member->is_inner) set_pid(roster, member, program->pid);
    if (parent && !program->pid) parent->spawning_since_ns = event->time_ns;
    member->has_begun |= event->type != EVENT_EXEC;
    if (event->type == EVENT_BEGIN)
        member->is_placed = program->is_placed, member->is_late = program->is_late;
    member->verdict = program->verdict;
    member->is_refused = false;
    member->is_in_exec = event->type == EVENT_EXEC;
    member->heard_ns = event->time_ns;
    member->clock_base_ns = member->patience_ns = 0;
}

static void on_child(struct roster *roster, struct member *parent, const struct child_event *child) {
    struct member *member = find_by_id(roster, child->id);
    parent->spawning_since_ns = 0;
    if (!member) return;
    member->has_ended |= child->pid <= 0;
    if (!parent->is_inner) set_pid(roster, member, child->pid);
}

static void on_reaped(struct roster *roster, const struct member *reaper, pid_t pid) {
    struct member *member = reaper && reaper->is_inner ? NULL : roster_find(roster, pid);
    if (member) member->has_ended = true;
}

static void on_event(struct roster *roster, struct member *sender, const struct event *event) {
    switch (event->type) {
    case EVENT_SAMPLE:
    case EVENT_SKIPPED:
    case EVENT_KERNEL_WORK:
        sender->heard_ns = event->time_ns;
        if (event->type != EVENT_SAMPLE)
            sender->sampled_ns += event->cpu_ns;
        else if (event->sample.metric == WIRE_METRIC_cpu)
            sender->sampled_ns += (uint64_t)event->sample.value;
        break;
    case EVENT_FORK: find_or_add(roster, event->child.id, sender); break;
    case EVENT_CHILD: on_child(roster, sender, &event->child); break;
    case EVENT_LOCATED: set_pid(roster, sender, event->outer_pid); break;
    case EVENT_REFUSED: sender->is_refused = true; break;
    case EVENT_EXEC_FAILED:
        sender->has_ended |= !sender->has_begun;
        sender->verdict = WIRE_SAMPLED;
        sender->is_in_exec = false;
        break;
    case EVENT_EXIT:
    case EVENT_GONE: sender->has_ended = true; break;
    case EVENT_THREAD_BEGIN:
        if (sender->is_late) sender->patience_ns = 0;
        if (!sender->is_inner) map_put(&roster->threads, MAP_KEY(event->tid, 0), sender->id);
        break;
    case EVENT_THREAD_END: // Its id stays known until the purge, for the scout's sake.
        if (!sender->is_inner) VECTOR_PUSH(&roster->ended_threads, event->tid);
        break;
    default: break;
    }
}

void roster_learn(struct roster *roster, const struct batch *batch) {
    VECTOR_EACH (event, &batch->events) {
        struct member *sender = find_by_id(roster, event->process_id);
        if (event->type == EVENT_EXEC || event->type == EVENT_BEGIN || event->type == EVENT_BEGIN_FORKED)
            on_program(roster, event);
        else if (event->type == EVENT_REAPED)
            on_reaped(roster, sender, event->reaped.pid);
        else if (sender)
            on_event(roster, sender, event);
    }
}

// A process's threads end with it, unannounced. They are looked for whenever the map has doubled.
static void purge_threads(struct roster *roster) {
    if (roster->threads.count > 2 * roster->threads_at_purge) {
        MAP_EACH (entry, &roster->threads)
            if (!find_by_id(roster, entry->number))
                VECTOR_PUSH(&roster->ended_threads, (pid_t)entry->key.first);
        roster->threads_at_purge = roster->threads.count;
    }
    VECTOR_EACH (tid, &roster->ended_threads) map_remove(&roster->threads, MAP_KEY(*tid, 0));
    roster->ended_threads.count = 0;
    if (roster->threads.count < roster->threads_at_purge) roster->threads_at_purge = roster->threads.count;
}

void roster_purge(struct roster *roster) {
    VECTOR(struct member *) ended = {0};
    MAP_EACH (entry, &roster->by_id)
        if (((struct member *)entry->pointer)->has_ended) VECTOR_PUSH(&ended, entry->pointer);
    VECTOR_EACH (member, &ended) {
        if (roster_find(roster, (*member)->pid) == *member)
            map_remove(&roster->by_pid, MAP_KEY((*member)->pid, 0));
        map_remove(&roster->by_id, MAP_KEY((*member)->id, 0));
        free(*member);
    }
    VECTOR_FREE(&ended);
    purge_threads(roster);
}

void roster_free(struct roster *roster) {
    MAP_EACH (entry, &roster->by_id) free(entry->pointer);
    map_free(&roster->by_id);
    map_free(&roster->by_pid);
    map_free(&roster->threads);
    VECTOR_FREE(&roster->ended_threads);
}
