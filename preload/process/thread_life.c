#include "process/thread_life.h"

#include "arch/thread_pointer.h"
#include "base/subscribers.h"
#include "base/thread_table.h"
#include "binding/redirect.h"
#include "code/modules.h"
#include "handler/stack_copy.h"
#include "handler/thread_name.h"
#include "signals/fine_clock.h"
#include "signals/mask.h"
#include "signals/signal_stack.h"
#include "signals/spare.h"
#include "signals/timer.h"
#include "transport/pool.h"
#include "transport/record.h"

#include <limits.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    OUTER_FRAMES_SIZE = 1024, // Above our start routine: libc's frames, and perhaps a sanitizer's.
    MAX_MAIN_STACK = 1 << 30, // Taken where there is no limit.
    LAST_EXIT_ROUND = PTHREAD_DESTRUCTOR_ITERATIONS - 1,
    INLINE_KEYS = 32, // libc allocates to set a later one.
};

_Thread_local struct range thread_life_exec_leftover;

static pthread_key_t end_key;
static bool has_end_key;
static __typeof__(&pthread_setspecific) set_specific;

void thread_life_free_exec_leftover(void) {
    struct range leftover = thread_life_exec_leftover;
    thread_life_exec_leftover = (struct range){0};
    if (leftover.end) SYS(munmap, leftover.start, leftover.end - leftover.start);
}

// Asks for another round as long as there is one, so that the program's own destructors are sampled.
static void on_thread_end(void *value) {
    if (++thread.exit_rounds < LAST_EXIT_ROUND && set_specific(end_key, value) == 0) return;
    timer_stop_for(&thread);
    void *tasks = __atomic_exchange_n(&thread.task_memory, NULL, __ATOMIC_SEQ_CST);
    if (tasks) SYS(munmap, tasks, HOST_TASK_MEMORY_BYTES);
    if (!thread.tid) return;
    subscribers_on_thread_end();
    thread_name_update();
    struct wire_thread_end *end = record_claim(WIRE_THREAD_END, sizeof *end);
    if (end) {
        end->cpu_ns = state_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
        record_publish(&end->record);
    }
    signal_stack_uninstall();
    thread_table_leave();
    thread_life_free_exec_leftover();
}

// Sees to it that on_thread_end will run. False where it is too late for that.
static bool watch_end(void) {
    if (!has_end_key || thread.exit_rounds >= LAST_EXIT_ROUND) return false;
    return thread.tid || (end_key < INLINE_KEYS && set_specific(end_key, &thread) == 0);
}

void *thread_life_task_memory(bool may_create) {
    if (thread.task_memory || !may_create || !watch_end()) return thread.task_memory;
    long made =
        SYS(mmap, NULL, HOST_TASK_MEMORY_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *none = NULL; // A signal handler may get there first.
    if (made >= 0 && !__atomic_compare_exchange_n(&thread.task_memory, &none, (void *)made, false,
                                                  __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        SYS(munmap, made, HOST_TASK_MEMORY_BYTES);
    return thread.task_memory;
}

static bool prepare_thread(void *signal_stack) {
    mask_normalise();
    thread_table_enter();
    if (has_end_key) set_specific(end_key, &thread);
    return signal_stack && signal_stack_install(signal_stack);
}

static void start_timer(bool prepared) {
    if (prepared && thread.tid > 0 && timer_start()) {
        fine_clock_await();
        return;
    }
    bool refused = sys_is_refused(SYS_timer_create) || sys_is_refused(SYS_timer_settime) ||
                   sys_is_refused(SYS_sigaltstack) || sys_is_refused(SYS_gettid);
    record_send_gap(refused ? WIRE_GAP_SECCOMP : WIRE_GAP_NO_TIMER);
}

// The kernel keeps other mappings out of the room that the limit gives the stack, whose last bytes are the
// path.
static struct range main_stack(char **arguments) {
    const char *path = (const char *)getauxval(AT_EXECFN);
    uintptr_t frames_end = (uintptr_t)arguments, top = page_end((uintptr_t)path + text_length(path));
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_STACK, NULL, &limit);
    uintptr_t size = limit.rlim_cur < MAX_MAIN_STACK ? limit.rlim_cur : MAX_MAIN_STACK;
    if (top < frames_end || top - frames_end > size) top = frames_end + size / 4;
    return (struct range){page_end(top - size) + 2 * (uintptr_t)ARCH_PAGE_BYTES, frames_end};
}

static bool main_is_prepared;

void thread_life_start(char **arguments) {
    set_specific = LIBC(pthread_setspecific);
    has_end_key = LIBC(pthread_key_create)(&end_key, on_thread_end) == 0;
    owner_start(thread_pointer_is_directly_readable());
    thread.stack = main_stack(arguments);
    main_is_prepared = prepare_thread(signal_stack_allocate());
}

void thread_life_start_timer(void) { start_timer(main_is_prepared); }

void thread_life_restart_after_fork(void) {
    if (!pool_is_collecting()) return;
    if (thread.parked) mask_normalise();
    thread_name_on_start();
    start_timer(thread.signal_stack || prepare_thread(signal_stack_allocate()));
}

static bool wants_new_threads(void) { return has_end_key && pool_takes_samples(); }

static void read_stack_attributes(const pthread_attr_t *attributes, struct thread_plan *plan) {
    pthread_attr_t defaults;
    if (!attributes) pthread_attr_init(&defaults);
    if (!attributes) attributes = &defaults;
    void *given = NULL;
    size_t given_size = 0;
    pthread_attr_getstack(attributes, &given, &given_size);

    // libc keeps the stack's end, which is zero unless the program gave one.
    uintptr_t end = (uintptr_t)given + given_size;
    plan->given_stack = end ? (struct range){(uintptr_t)given, end} : (struct range){0};
    pthread_attr_getstacksize(attributes, &plan->stack_size);
}

struct thread_plan *thread_life_plan(const pthread_attr_t *attributes) {
    redirect_every_symbol();
    __atomic_store_n(&sys_has_threads, true, __ATOMIC_RELAXED);
    modules_before_new_thread();
    if (!wants_new_threads()) return NULL;
    // A stack that a filter would not let us take back would be lost with each thread.
    bool refused = sys_is_refused(SYS_sigaltstack) || sys_is_refused(SYS_mmap);
    char *signal_stack = refused ? NULL : signal_stack_allocate();
    if (!signal_stack) {
        record_send_gap(refused ? WIRE_GAP_SECCOMP : WIRE_GAP_NO_TIMER);
        return NULL;
    }
    struct thread_plan *plan = (struct thread_plan *)(signal_stack + SIGNAL_STACK_SIZE) - 1;
    *plan = (struct thread_plan){.signal_stack = signal_stack, .marker_hides = thread.marker_hides};
    plan->holes_before = stack_copy_count_holes();
    read_stack_attributes(attributes, plan);
    return plan;
}

void thread_life_cancel_plan(struct thread_plan *plan) { signal_stack_free(plan->signal_stack); }

// libc puts the thread's descriptor at the end of the stack's memory, so this needs no pthread_getattr_np,
// whose call to malloc would give the thread an arena.
static struct range own_stack(const struct thread_plan *plan) {
    uintptr_t descriptor = thread_pointer_descriptor();
    uintptr_t frames_end = (uintptr_t)__builtin_frame_address(0) + OUTER_FRAMES_SIZE;
    uintptr_t start = plan->given_stack.end ? plan->given_stack.start
                                            : page_end(descriptor + ARCH_PAGE_BYTES - plan->stack_size);
    return (struct range){start, frames_end < descriptor ? frames_end : descriptor};
}

static void begin(void *signal_stack) {
    thread.tid = (int)SYS_OFTEN(gettid, 0);
    bool prepared = prepare_thread(signal_stack);
    if (thread.tid > 0) record_send(WIRE_THREAD_BEGIN);
    thread_name_on_start();
    spare_retake_signal();
    if (spare_is_wanted()) spare_enter(NULL);
    start_timer(prepared);
    if (spare_is_wanted()) spare_enter(NULL); // Another thread may have wanted it just now.
}

void thread_life_begin(const struct thread_plan *plan) {
    thread.stack = own_stack(plan);
    thread.marker_hides = plan->marker_hides;
    thread.may_have_old_holes = true;
    bool is_given = plan->given_stack.end;
    uint64_t holes_before = plan->holes_before;
    begin(plan->signal_stack);
    thread.may_have_old_holes = is_given || stack_copy_count_holes() != holes_before;
}

void thread_life_adopt(void) {
    if (thread.tid || !wants_new_threads()) return;
    modules_before_new_thread();
    int saved_errno = errno;
    pthread_attr_t attributes;
    subscribers_on_own_allocations(true);
    if (!sys_is_refused(SYS_sched_getaffinity) && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        struct thread_plan plan = {0};
        read_stack_attributes(&attributes, &plan);
        pthread_attr_destroy(&attributes);
        thread.stack = own_stack(&plan);
    }
    subscribers_on_own_allocations(false);
    begin(signal_stack_allocate());
    errno = saved_errno;
}

// The id of a thread's clock holds the complement of its tid, above three bits for the kind of clock.
int thread_life_tid_of(pthread_t handle) {
    clockid_t clock;
    return pthread_getcpuclockid(handle, &clock) == 0 ? ~clock >> 3 : 0;
}
