#include "placed/clones.h"

#include "base/subscribers.h"
#include "placed/life.h"
#include "placed/placement.h"
#include "placed/stacks.h"
#include "placed/threads.h"
#include "process/process.h"
#include "signals/fine_clock.h"
#include "transport/pool.h"

#include <linux/sched.h>

enum { OUTER_FRAMES_SIZE = 512 }; // From the call's record to the end of what libc has put on a new stack.

static uint64_t flags_of(const struct site_call *call) {
    if (call->number == ARCH_SYS_FORK) return 0;
    if (call->number == SYS_clone) return (uint32_t)call->arguments[0];
    const uint64_t *flags = (const uint64_t *)call->arguments[0];
    return sys_is_readable((uintptr_t)flags, sizeof *flags) ? *flags : CLONE_VM;
}

// The child is on its parent's stack or, where it has one of its own, has the arguments that name that.
static void make_fork_key(const struct site_call *call, uintptr_t key[2]) {
    key[0] = (uintptr_t)call;
    key[1] = wire_hash(0, call->arguments, sizeof call->arguments);
}

// A child that shares the memory but not the process, as that of vfork, runs none of our code but for exec.
enum site_outcome clones_on_call(struct site_call *call) {
    uint64_t flags = flags_of(call);
    if (state_is_borrowed() || flags & CLONE_CLEAR_SIGHAND) return SITE_GO_ON;
    if (flags & CLONE_VM) return flags & CLONE_THREAD ? SITE_OBSERVE : SITE_GO_ON;
    struct placed_thread *own = thread_lookup_find((int)SYS(gettid, 0));
    if (!own) return SITE_GO_ON;
    make_fork_key(call, own->fork_key);
    own->state.forking_id = process_send_fork();
    return SITE_OBSERVE;
}

static void begin_thread(const struct site_call *call) {
    struct placed_thread *own = pool_takes_samples() ? threads_arm_new((int)SYS(gettid, 0)) : NULL;
    if (!own) return;
    stacks_set_end(own, (uintptr_t)call + OUTER_FRAMES_SIZE);
    stacks_lend_now(own, 0);
    fine_clock_await();
}

static struct placed_thread *find_forker(const struct site_call *call) {
    uintptr_t key[2];
    make_fork_key(call, key);
    for (size_t part = 0; part < COUNT_OF(key); part++)
        for (size_t index = 0; index < placed_thread_list.used; index++)
            if (placed_threads[index].fork_key[part] == key[part]) return &placed_threads[index];
    return NULL;
}

static void become_child(struct placed_thread *own) {
    self.pid = (int)SYS(getpid, 0);
    life_after_fork();
    threads_after_fork(own);
    subscribers_on_fork_in_child();
}

static void end_fork(struct placed_thread *own) {
    own->state.forking_id = own->fork_key[0] = own->fork_key[1] = 0;
}

static void begin_process(struct placed_thread *own) {
    uint64_t id = own->state.forking_id;
    end_fork(own);
    become_child(own);
    if (id) process_send_begin_forked(id);
    placement.process_id = self.ticket.process_id;
    placement.pid = self.pid;
    if (id && pool_takes_samples() && life_enter()) {
        threads_arm(self.pid, false);
        fine_clock_await();
        life_exit();
    } else if (self.settings.is_attached) {
        life_end();
        stacks_take_back_now(own);
    }
}

// The first process of a new pid namespace may have the pid of its parent, but no new thread leads a process.
enum site_outcome clones_on_return(struct site_call *call) {
    long tid = SYS(gettid, 0);
    struct placed_thread *own;
    if (call->result != 0) {
        if (!(own = thread_lookup_find((int)tid))) return SITE_DONE;
        if (own->state.forking_id) process_send_child(own->state.forking_id, call->result);
        end_fork(own);
    } else if (tid == SYS(getpid, 0)) {
        if ((own = find_forker(call))) begin_process(own);
    } else if (life_enter()) {
        begin_thread(call);
        life_exit();
    }
    return SITE_DONE;
}

void clones_forget_parent(void) {
    stack_t kernels = {0};
    SYS(sigaltstack, NULL, &kernels);
    struct placed_thread *own = NULL;
    for (size_t index = 0; kernels.ss_size && index < placed_thread_list.used; index++)
        if (placed_threads[index].state.signal_stack == kernels.ss_sp) own = &placed_threads[index];
    become_child(own);
}
