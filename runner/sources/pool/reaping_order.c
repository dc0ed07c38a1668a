#include "sources/pool/reaping_order.h"

#include "base/memory.h"

#include <sys/param.h>

enum { MAX_CHILDREN = 1 << 16 }; // Children that nobody reports would pile up for ever.

struct lane {
    size_t next, end; // Indexes of the batch's events.
    bool is_waiting;  // Its next event waits for those of a child.
};

// A merge of sorted lanes.
struct merge {
    const struct reaping_order *order;
    const struct event *events;
    struct lane *lanes;
    size_t lane_count;
    struct map ends; // From a lane's number and a process id to the index after its last event there.
    VECTOR(struct event) merged;
    uint64_t time_ns; // Of the last of those.
};

static struct map_key key_of_reaped(const struct event *event) {
    return MAP_KEY(event->process_id, event->reaped.pid);
}

// The lane whose next event is the earliest; with a process id, of those that still have one of that process.
static struct lane *earliest_lane(const struct merge *merge, uint64_t process_id) {
    struct lane *earliest = NULL;
    for (size_t number = 0; number < merge->lane_count; number++) {
        struct lane *lane = &merge->lanes[number];
        size_t end = process_id ? map_get(&merge->ends, MAP_KEY(number, process_id)) : lane->end;
        if (lane->next < end && !lane->is_waiting &&
            (!earliest || merge->events[lane->next].time_ns < merge->events[earliest->next].time_ns))
            earliest = lane;
    }
    return earliest;
}

// A process's own earlier event in another lane, such as a file that it has handed over, goes first.
static struct lane *lane_of_cause(const struct merge *merge, struct lane *lane) {
    uint64_t process_id = merge->events[lane->next].process_id;
    struct lane *earliest = earliest_lane(merge, process_id);
    return merge->events[earliest->next].process_id == process_id ? earliest : lane;
}

// Whatever precedes the child's events in their pool has also happened before the child was reaped.
// NOLINTNEXTLINE(misc-no-recursion): each level sets one more lane waiting.
static void take_next(struct merge *merge, struct lane *lane) {
    struct event event = merge->events[lane->next];
    uint64_t child_id =
        event.type == EVENT_REAPED ? map_get(&merge->order->children, key_of_reaped(&event)) : 0;
    lane->is_waiting = true;
    for (struct lane *other; child_id && (other = earliest_lane(merge, child_id));)
        take_next(merge, lane_of_cause(merge, other));
    lane->is_waiting = false;
    lane->next++;
    event.time_ns = merge->time_ns = MAX(event.time_ns, merge->time_ns);
    VECTOR_PUSH(&merge->merged, event);
}

static void merge_lanes(const struct reaping_order *order, struct batch *batch, const size_t *starts,
                        size_t count) {
    struct event *events = batch->events.items;
    struct merge merge = {order, events, memory_zeroed(count, sizeof *merge.lanes), .lane_count = count};
    for (size_t number = 0; number < count; number++) {
        size_t end = number + 1 < count ? starts[number + 1] : batch->events.count;
        merge.lanes[number] = (struct lane){.next = starts[number], .end = end};
        batch_sort_range(batch, starts[number], end);
        for (size_t index = starts[number]; index < end; index++)
            map_put(&merge.ends, MAP_KEY(number, events[index].process_id), index + 1);
    }
    for (struct lane *lane; (lane = earliest_lane(&merge, 0));) take_next(&merge, lane);

    size_t index = starts[0];
    VECTOR_EACH (event, &merge.merged) {
        event->sequence = (uint32_t)index;
        events[index++] = *event;
    }
    VECTOR_FREE(&merge.merged);
    map_free(&merge.ends);
    free(merge.lanes);
}

void reaping_order_restore(struct reaping_order *order, struct batch *batch, const size_t *starts,
                           size_t count) {
    if (order->children.count > MAX_CHILDREN) map_free(&order->children);
    bool has_reaped = false;
    for (size_t index = starts[0]; index < batch->events.count; index++) {
        const struct event *event = &batch->events.items[index];
        if (event->type == EVENT_CHILD && event->child.pid > 0)
            map_put(&order->children, MAP_KEY(event->process_id, event->child.pid), event->child.id);
        has_reaped |= event->type == EVENT_REAPED;
    }
    if (!has_reaped) return;
    if (count > 1 && starts[1] < batch->events.count) merge_lanes(order, batch, starts, count);
    for (size_t index = starts[0]; index < batch->events.count; index++)
        if (batch->events.items[index].type == EVENT_REAPED)
            map_remove(&order->children, key_of_reaped(&batch->events.items[index]));
}

void reaping_order_free(struct reaping_order *order) { map_free(&order->children); }
