// What a thread does when the runner has sent it here.
#include "binding/exports.h"
#include "placed/actions.h"
#include "placed/arch/visit_stub.h"
#include "placed/clones.h"
#include "placed/hooks.h"
#include "placed/life.h"
#include "placed/modules.h"
#include "placed/placement.h"
#include "placed/resume.h"
#include "placed/stacks.h"
#include "placed/threads.h"
#include "placed/tick.h"
#include "process/filter.h"
#include "signals/fine_clock.h"
#include "signals/timer.h"
#include "transport/attach.h"
#include "transport/pool.h"

#include <sys/prctl.h>

static int ask_kernel_for_time(clockid_t clock, struct timespec *now) {
    return (int)SYS(clock_gettime, clock, now);
}

static void find_clock(void) {
    struct dl_phdr_info vdso;
    void *found =
        placed_modules_describe(placement.vdso, &vdso) ? exports_find(&vdso, ARCH_VDSO_CLOCK) : NULL;
    self.read_clock = found ? (__typeof__(self.read_clock))found : ask_kernel_for_time;
    int cycle_counter = PR_TSC_ENABLE;
    SYS(prctl, PR_GET_TSC, &cycle_counter);
    self.avoids_cycle_counter = cycle_counter != PR_TSC_ENABLE;
}

static void read_placement(void) {
    self.ticket = placement.ticket;
    self.verdict = WIRE_SAMPLED;
    self.clock_shift_ns = 0;
    for (size_t word = 0; word < WIRE_SYSCALL_WORDS; word++)
        sys_refused[word] |= self.ticket.refused_syscalls[word];
    placed_program = (struct placed_program){
        .tick_signal = placement.is_beside_preload ? WIRE_SIGNAL_BESIDE_PRELOAD : WIRE_SIGNAL_WHEN_PLACED,
        .is_go = placement.is_go,
        .lends_stack = !placement.is_go && !placement.is_beside_preload,
        .main_stack = {placement.main_stack_start, placement.main_stack_end}};
    bytes_copy(self.first_name, placement.name, sizeof self.first_name);
    placement.process_id = self.ticket.process_id;
    find_clock();
}

// The return from a tick would make the kernel forget how to restart a sleep, so the visitor's comes late.
// Only a thread itself can take a signal stack, and without one its first tick could overrun a small stack.
// So where they have none yet, the others wait for visits of their own.
static void arm_threads(const struct wire_visit *visit) {
    int own_tid = (int)SYS(gettid, 0);
    for (const int32_t *tid = placement.tids; tid < placement.tids + placement.thread_count; tid++)
        if (*tid == own_tid || !placed_program.lends_stack)
            threads_arm(*tid, *tid == own_tid && visit->call >= 0);
    struct placed_thread *own = thread_lookup_find(own_tid);
    if (own && own->state.has_timer) stacks_lend_now(own, visit->registers[ARCH_REGISTER_SP]);
}

// The sampler may still be at work for a run that is over, or for the parent of this process.
static void start(const struct wire_visit *visit) {
    if (self.pid != SYS(getpid, 0)) clones_forget_parent();
    placement.pid = self.pid;
    life_end();
    if (!life_begin()) return;
    read_placement();
    threads_sweep(WIRE_MAX_THREADS);
    bool has_pool = (placement.is_handed_pool && attach_by_handover()) || attach_to_runner();
    if (has_pool && pool_is_collecting() && placed_actions_start(tick_on_signal)) {
        placement.started_run_id = self.ticket.run_id;
        if (sys_is_refused(SYS_clock_gettime)) filter_avoid_clock_calls();
        placed_modules_start();
        placed_hooks_start();
        arm_threads(visit);
        if (placement.is_alone) fine_clock_await(); // A new program. An older one is not kept waiting.
    } else {
        life_end();
    }
    life_exit();
}

static void leave(void) {
    if (self.pid != SYS(getpid, 0)) clones_forget_parent();
    struct placed_thread *own = thread_lookup_find((int)SYS(gettid, 0));
    if (own && life_enter()) {
        timer_stop_for(&own->state);
        life_exit();
    }
    life_end();
    stacks_take_back_now(own);
}

static void obey(const struct wire_visit *visit) {
    if (visit->order == WIRE_VISIT_START) start(visit);
    if (visit->order == WIRE_VISIT_LEAVE) leave();
    if (visit->order == WIRE_VISIT_ARM && life_enter()) {
        if (placed_actions_start(tick_on_signal)) arm_threads(visit);
        life_exit();
    }
}

// The stop may have found the thread in the middle of a tick or a hook. The runner then tries again.
void visit_run(struct wire_visit *visit) {
    if (visit->mask != PLACED_ALL_SIGNALS || !life_has_users() || self.pid != SYS(getpid, 0)) obey(visit);
    resume_prepare(visit, threads_know((int)SYS(gettid, 0)));
    placement.is_visited = false;
}
