// The entry of libtickprof-waits.so, which --collect threading preloads. Its hooks wrap those of
// libtickprof.so.
#include "companions/waits/contention.h"
#include "companions/waits/forward.h"
#include "companions/waits/gil_holders.h"
#include "companions/waits/runtime_locks.h"
#include "companions/waits/sums.h"
#include "companions/waits/wait.h"

#define DECLARE(name, kind) void hook_##name(void) __asm__(#name) HIDDEN;
WIRE_LIBC_CALLS(DECLARE)
FORWARD_QUICK_CALLS(DECLARE)
DECLARE(old_cond_wait, _)
DECLARE(old_cond_timedwait, _)
void jump_syscall(void) HIDDEN;

#define ADD_AS(index, name, hook) forward_functions[index] = host->add_hook(name, (void *)(hook));
#define ADD(name, kind) ADD_AS(FORWARD_##name, #name, hook_##name)
#define FIND(name, kind) ADD_AS(FORWARD_##name, #name, NULL)

static void add_hooks(void) {
    WIRE_LIBC_CALLS(ADD)
    FORWARD_QUICK_CALLS(ADD)
    FORWARD_TRIES(FIND)
    ADD_AS(FORWARD_syscall, "syscall", jump_syscall)
    ADD_AS(FORWARD_old_cond_wait, "pthread_cond_wait@", hook_old_cond_wait)
    ADD_AS(FORWARD_old_cond_timedwait, "pthread_cond_timedwait@", hook_old_cond_timedwait)
}

static void on_fork_in_child(void) {
    contention_on_fork_in_child();
    gil_holders_on_fork_in_child();
    sums_on_fork_in_child();
    wait_on_fork_in_child();
}

static void on_thread_end(void) {
    runtime_locks_on_thread_end();
    sums_on_thread_end();
}

HOST_EXPORT void tickprof_waits_start(const struct host *given) {
    static const struct host_sync_observer observer = {wait_on_itt_prepare, wait_on_itt_finish,
                                                       wait_on_itt_release};
    static const struct host_subscriber subscriber = {.on_fork_in_child = on_fork_in_child,
                                                      .on_thread_end = on_thread_end,
                                                      .after_tick = gil_holders_after_tick,
                                                      .sync_observer = &observer};
    if (given->version != WIRE_VERSION) return;
    sums_start(given);
    host->subscribe(&subscriber);
    add_hooks();
}
