#include "placed/threads.h"

#include "placed/placement.h"
#include "placed/transfer.h"
#include "signals/signal_stack.h"
#include "signals/timer.h"
#include "transport/record.h"

enum { FREE = 0, CHANGING = -1, SWEPT_FOR_NEW_THREAD = 4 };

static void clear(struct placed_thread *placed) {
    struct wire_placed_thread *entry = thread_lookup_entry(placed);
    *placed = (struct placed_thread){0};
    entry->is_armed = entry->holds_stack = false;
    entry->tid = FREE;
}

// No hook sees holes in a stack either, so the kernel copies it.
static struct placed_thread *claim(int tid) {
    for (size_t index = 0; index < WIRE_MAX_THREADS; index++) {
        struct wire_placed_thread *entry = &placed_thread_list.entries[index];
        int32_t free = FREE;
        if (entry->tid || !atomic_compare_exchange_strong(&entry->tid, &free, CHANGING)) continue;
        for (uint64_t used = placed_thread_list.used;
             used <= index && !atomic_compare_exchange_weak(&placed_thread_list.used, &used, index + 1);) {
        }
        struct thread_state *state = &placed_threads[index].state;
        state->tid = tid;
        state->entry = &state->unlisted_entry;
        state->on_spare_signal = state->may_have_old_holes = true;
        entry->tid = tid;
        return &placed_threads[index];
    }
    return NULL;
}

static void send_about(enum wire_type type, size_t size, int tid) {
    struct wire_record *record = record_claim(type, size);
    if (!record) return;
    arch_fill(record + 1, 0, size - sizeof *record);
    record->tid = tid;
    record_publish(record);
}

static void retire(struct placed_thread *placed, int32_t tid) {
    if (!atomic_compare_exchange_strong(&thread_lookup_entry(placed)->tid, &tid, CHANGING)) return;
    if (placed->state.has_timer) send_about(WIRE_THREAD_END, sizeof(struct wire_thread_end), tid);
    timer_stop_for(&placed->state);
    if (placed->state.signal_stack) signal_stack_free(placed->state.signal_stack);
    transfer_free_memory(placed);
    clear(placed);
}

static bool has_ended(int tid) { return SYS(tgkill, self.pid, tid, 0) == -ESRCH; }

void threads_sweep(size_t count) {
    static _Atomic size_t next;
    size_t used = placed_thread_list.used;
    for (size_t left = count < used ? count : used; left; left--) {
        size_t index = next++ % used;
        int32_t tid = placed_thread_list.entries[index].tid;
        if (tid > 0 && has_ended(tid)) retire(&placed_threads[index], tid);
    }
}

struct placed_thread *threads_know(int tid) {
    struct placed_thread *placed = thread_lookup_find(tid);
    return placed || tid <= 0 ? placed : claim(tid);
}

struct placed_thread *threads_arm(int tid, bool is_late) {
    struct placed_thread *placed = threads_know(tid);
    if (placed && placed->state.has_timer) return placed;
    if (placed) {
        placed->state.timer_signal = (uint8_t)placed_program.tick_signal;
        placed->state.pace = (struct pace){0};
        placed->state.fine = (struct fine_clock){0};
        placed->tick_count = 0;
        thread_lookup_entry(placed)->is_armed = true; // Or as good as it will get.
        send_about(WIRE_THREAD_BEGIN, sizeof(struct wire_record), tid);
    }
    if (!(placed && timer_start_for(&placed->state, is_late)) && !has_ended(tid))
        record_send_gap(WIRE_GAP_NO_TIMER);
    return placed;
}

struct placed_thread *threads_arm_new(int tid) {
    struct placed_thread *earlier = thread_lookup_find(tid);
    if (earlier) retire(earlier, tid);
    threads_sweep(SWEPT_FOR_NEW_THREAD);
    return threads_arm(tid, false);
}

void threads_disarm_all(void) {
    for (size_t index = 0; index < placed_thread_list.used; index++) {
        timer_stop_for(&placed_threads[index].state);
        placed_thread_list.entries[index].is_armed = false;
    }
}

void threads_after_fork(struct placed_thread *own) {
    for (size_t index = 0; index < placed_thread_list.used; index++)
        if (placed_thread_list.entries[index].tid && &placed_threads[index] != own)
            clear(&placed_threads[index]);
    if (!own) return;
    thread_lookup_entry(own)->tid = own->state.tid = self.pid;
    thread_lookup_entry(own)->is_armed = own->state.has_timer = false;
}
