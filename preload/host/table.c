#include "host/table.h"

#include "base/subscribers.h"
#include "binding/redirect.h"
#include "code/module_ranges.h"
#include "handler/caller_sample.h"
#include "handler/own_target.h"
#include "handler/runtime_frames.h"
#include "handler/sample.h"
#include "handler/stack_copy.h"
#include "host/companion.h"
#include "process/process.h"
#include "process/thread_life.h"
#include "transport/heap_table.h"
#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"
#include "transport/wait_table.h"

// A hook of malloc can run while any system call of its thread would trap.
static bool is_refused(long number) { return thread.dispatches_syscalls || sys_is_refused(number); }
static bool is_borrowed(void) { return !thread.dispatches_syscalls && state_is_borrowed(); }

static void name_thread(const char *name) {
    if (thread.tid > 0) record_send_name(WIRE_THREAD_NAME, thread.tid, name, WIRE_MAX_THREAD_NAME);
}

static uint64_t thread_cpu_ns(void) { return state_cpu_ns(CLOCK_THREAD_CPUTIME_ID); }

static uint64_t times_blocked(void) {
    struct rusage usage = {.ru_nvcsw = -1};
    SYS(getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_nvcsw;
}

static const struct host_sync_observer *sync_observer(void) {
    return wait_table_in_use ? subscribers_sync_observer() : NULL;
}

static bool is_module_code(uintptr_t address) {
    return address < UINTPTR_MAX &&
           module_ranges_first_in((struct range){address, address + 1}).start == address;
}

static const struct host_lock_finder *_Atomic lock_finders[RUNTIME_COUNT];
static host_place_finder *_Atomic place_finder;

const struct host host_table = {
    .version = WIRE_VERSION,
    .settings = &self.settings,

    .subscribe = subscribers_add,
    .set_sampler = runtime_frames_set_sampler,
    .set_task_lister = sample_set_task_lister,
    .set_tag_reader = sample_set_tag_reader,
    .lock_finders = lock_finders,
    .place_finder = &place_finder,

    .is_sampled = pool_takes_samples,
    .has_ended = pool_has_ended,
    .is_borrowed = is_borrowed,
    .is_refused = is_refused,
    .process_id = state_process_id,
    .new_id = process_new_id,
    .pid = state_pid,
    .memory = &own_target_memory,

    .tid = state_tid,
    .thread_handle = state_thread_handle,
    .thread_cpu_ns = thread_cpu_ns,
    .times_blocked = times_blocked,
    .name_thread = name_thread,
    .stack_end = stack_copy_readable_end,
    .own_allocations = subscribers_on_own_allocations,
    .task_memory = thread_life_task_memory,

    .now_ns = record_clock_now_ns,
    .claim = record_claim,
    .claim_detail = record_claim_detail,
    .publish = record_publish,
    .send_gap = record_send_gap,
    .claim_payload = runtime_frames_claim_payload,
    .publish_payload = runtime_frames_publish_payload,
    .send_sample = caller_sample_send,

    .enter_pool = pool_enter,
    .leave_pool = pool_leave,
    .wait_table = &wait_table_in_use,
    .sync_observer = sync_observer,
    .heap_table = &heap_table_in_use,
    .make_room_for_block = heap_table_make_room,
    .send_free = heap_table_send_free,
    .is_module_code = is_module_code,

    .add_hook = redirect_add,
    .add_allocator_hook = redirect_add_in_allocator,
    .find_in_libc = redirect_find_unhooked,
    .find_export = exports_find,
    .find_companion = companion_find,
    .load_companion = companion_load,
};
