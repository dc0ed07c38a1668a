#include "placed/confine.h"

#include "common/launch/filter_rules.h"
#include "placed/life.h"
#include "placed/placement.h"
#include "placed/stacks.h"
#include "process/filter.h"
#include "sites/patch.h"
#include "transport/attach.h"
#include "transport/fine_slots.h"
#include "transport/pool.h"
#include "transport/record.h"
#include "transport/record_clock.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { WAIT_STEP_NS = 50 * 1000, WAIT_STEPS = 20 * 1000 };

// While our calls are still allowed. Another thread may be in a tick, and so be the one that cleans up.
static void leave(void) {
    if (state_is_borrowed()) return;
    record_send_gap(WIRE_GAP_SECCOMP);
    life_end();
    for (int step = 0; step < WAIT_STEPS && !life_is_over(); step++)
        SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
    stacks_take_back_now(thread_lookup_find((int)SYS(gettid, 0)));
}

// NULL stands for strict mode. A sampler that need never leave can do without all but the return from a tick.
static void obey(const struct sock_fprog *filter) {
    uint64_t refused[WIRE_SYSCALL_WORDS] = {0};
    filter_rules_add_refusals(filter, refused);
    bool is_confined = filter_rules_find_vital(refused);
    if (is_confined) placement.is_confined = true;
    if (self.settings.is_attached ? is_confined : filter_rules_forbid(filter, SYS_rt_sigreturn))
        leave();
    else if (filter_rules_forbid(filter, SYS_clock_gettime))
        filter_avoid_clock_calls();
    for (size_t word = 0; word < WIRE_SYSCALL_WORDS; word++)
        __atomic_fetch_or(&sys_refused[word], refused[word], __ATOMIC_RELAXED);
}

static void note_filter(long filter) {
    if (filter_rules_are_readable((const void *)filter)) obey((const void *)filter);
}

// While a thread's system calls trap, so would ours.
static void note_prctl(int option, long first, long second) {
    if (option == PR_SET_SYSCALL_USER_DISPATCH && first != PR_SYS_DISPATCH_OFF) leave();
    if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_FILTER) note_filter(second);
    if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_STRICT) obey(NULL);
    if (option == PR_SET_TSC && first == PR_TSC_SIGSEGV) record_clock_use_coarse();
}

// The pool must neither count against the limit on locked memory nor become resident.
static long lock_memory(const struct site_call *call) {
    bool folded = call->arguments[0] & MCL_CURRENT && attach_fold_pool();
    long result = patch_make_call(call);
    if (folded) attach_unfold_pool();
    if (folded || result != -ENOMEM) return result;
    attach_leave(WIRE_GAP_MEMORY_LIMIT);
    return patch_make_call(call);
}

static uint64_t user_namespace;

// Zero where it cannot be told.
static uint64_t read_user_namespace(void) {
    struct stat status = {0};
    SYS(newfstatat, AT_FDCWD, "/proc/self/ns/user", &status, 0);
    return status.st_ino;
}

void confine_start(void) { user_namespace = read_user_namespace(); }

// In a new user namespace the same user has another id.
void confine_check_user(void) {
    if (!attach_has_changed_user()) return;
    uint64_t current = read_user_namespace();
    if (!current || !user_namespace || current == user_namespace) attach_follow_user();
}

enum site_outcome confine_on_call(struct site_call *call) {
    const long *given = call->arguments;
    switch (call->number) {
    case SYS_prctl: note_prctl((int)given[0], given[1], given[2]); return SITE_GO_ON;
    case SYS_seccomp:
        if ((unsigned)given[0] == SECCOMP_SET_MODE_FILTER) note_filter(given[2]);
        if ((unsigned)given[0] == SECCOMP_SET_MODE_STRICT && !(unsigned)given[1] && !given[2]) obey(NULL);
        return SITE_GO_ON;
    case SYS_mlockall: call->result = lock_memory(call); return SITE_DONE;
    case SYS_setrlimit:
    case SYS_prlimit64:
        if ((int)given[call->number == SYS_prlimit64] == RLIMIT_SIGPENDING &&
            given[1 + (call->number == SYS_prlimit64)])
            fine_slots_start_over();
        if ((int)given[call->number == SYS_prlimit64] != RLIMIT_AS) return SITE_GO_ON;
        call->result = patch_make_call(call);
        if (pool_is_collecting()) attach_follow_memory_limit();
        return SITE_DONE;
    default:
        call->result = patch_make_call(call);
        attach_follow_user();
        return SITE_DONE;
    }
}
