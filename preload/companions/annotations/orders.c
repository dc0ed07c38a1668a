#include "companions/annotations/orders.h"

#include "companions/annotations/library.h"

enum { MAX_TIMED_ORDERS = 10000 }; // The runner notices later ones within a few milliseconds.

static _Atomic bool has_stopped;

static void send_order(enum wire_order order) {
    struct wire_control *control =
        (order == WIRE_STOP ? host->claim : host->claim_detail)(WIRE_CONTROL, sizeof *control);
    if (!control) return;
    control->order = order;
    control->name[0] = '\0';
    host->publish(&control->record);
}

void orders_set_paused(bool is_paused) {
    static _Atomic unsigned order_count;
    struct wire_pool *pool = has_stopped ? NULL : library_enter_pool();
    if (!pool) return;
    bool was_paused = atomic_exchange(&pool->pause, is_paused ? WIRE_PAUSED : WIRE_RESUMED) == WIRE_PAUSED;
    struct wire_heap_table *heap = was_paused != is_paused && host->heap_table ? *host->heap_table : NULL;
    if (heap) wire_reset_gates(heap);
    host->leave_pool();
    if (was_paused == is_paused || order_count >= MAX_TIMED_ORDERS) return;
    order_count++;
    send_order(is_paused ? WIRE_PAUSE : WIRE_RESUME);
}

// The pause holds until the runner has heard of it.
void orders_stop(void) {
    if (!host) return;
    send_order(WIRE_STOP);
    orders_set_paused(true);
    has_stopped = true;
}
