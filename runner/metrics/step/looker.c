#include "metrics/step/looker.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/vector.h"
#include "common/arch/cpu.h"
#include "os/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_GAP_NS (4 * NS_PER_MS)
#define SHORT_SLICE_NS (100 * NS_PER_US)
#define MAX_JOIN_NS NS_PER_SECOND
#define PAGE_IS_PRESENT (UINT64_C(1) << 63) // In /proc/PID/pagemap.

// A look that is later has waited for a CPU, which it tends to get at a tick or when the thread falls asleep.
#define MAX_DELAY_NS (300 * NS_PER_US)
#define MAX_READ_NS (150 * NS_PER_US)

enum { MAX_PART_WORDS = 256, TRIES_PER_ROW = 4 };
enum { RUNNABLE, ASLEEP }; // The symbols of the first column.

struct watch {
    struct watch_target target;
    size_t column_count;
    symbol *symbols;
    uint64_t times_ns[SERIES_MAX_ROWS];

    // The looker's thread's own.
    bool is_open;
    int state_file, memory_file, pages_file, schedule_file;
    uint64_t cpu_ns; // At the last look.

    // Under the lock. Rows below the count never change.
    size_t row_count, wanted_rows, tries_left;
    bool is_ended;
};

struct looker {
    pthread_t thread;
    pthread_mutex_t lock; // Guards the rest. It is not held during a look.
    pthread_cond_t has_changed;
    VECTOR(struct watch *) watches; // Only the looker's thread removes and frees them.
    bool is_ending;
};

static int open_file(const struct watch_target *target, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", target->pid, target->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static void open_files(struct watch *watch) {
    watch->is_open = true;
    if (watch->target.may_sleep) watch->state_file = open_file(&watch->target, "stat");
    if (watch->target.is_crowded) watch->schedule_file = open_file(&watch->target, "schedstat");
    if (!watch->target.stack.count) return;
    watch->pages_file = open_file(&watch->target, "pagemap");
    watch->memory_file = open_file(&watch->target, "mem");
}

static void free_watch(struct watch *watch) {
    if (watch->state_file >= 0) close(watch->state_file);
    if (watch->memory_file >= 0) close(watch->memory_file);
    if (watch->pages_file >= 0) close(watch->pages_file);
    if (watch->schedule_file >= 0) close(watch->schedule_file);
    free(watch->symbols);
    free(watch);
}

static bool read_state(int file, symbol *state) {
    char text[128];
    ssize_t size = file < 0 ? 0 : pread(file, text, sizeof text, 0);
    const char *name_end = size > 2 ? memrchr(text, ')', (size_t)size - 2) : NULL;
    *state = name_end && name_end[2] != 'R' ? ASLEEP : RUNNABLE;
    return name_end;
}

static size_t word_count(const struct stack_part *part) {
    return MIN(part->size / sizeof(uint64_t), MAX_PART_WORDS);
}

// What lay there may have been unmapped since. A read would then fault in another mapping's page behind the
// program's back: one that is meant for userfaultfd, a device's, or a slow file's while its mmap calls wait.
// So this is the part of at most two pages that is in memory, or all where the kernel does not tell.
static struct stack_part present_part(const struct watch *watch, struct stack_part part) {
    if (watch->pages_file < 0) return part;
    uint64_t pages[2] = {0}, first = part.address / ARCH_PAGE_BYTES, end = part.address + part.size;
    uint64_t border = MIN((first + 1) * ARCH_PAGE_BYTES, end);
    if (pread(watch->pages_file, pages, sizeof pages, (off_t)(first * sizeof *pages)) <= 0)
        return (struct stack_part){part.address, 0};
    uint64_t start = pages[0] & PAGE_IS_PRESENT ? part.address : border;
    return (struct stack_part){start, (pages[1] & PAGE_IS_PRESENT ? end : border) - start};
}

// The outermost word comes first.
static bool read_part(const struct watch *watch, const struct stack_part *part, symbol *symbols) {
    uint64_t words[MAX_PART_WORDS] = {0};
    size_t count = word_count(part);
    struct stack_part present =
        present_part(watch, (struct stack_part){part->address, count * sizeof *words});
    char *into = (char *)words + (present.address - part->address);
    bool is_read =
        watch->memory_file >= 0 && pread(watch->memory_file, into, present.size, (off_t)present.address) > 0;
    for (size_t index = 0; index < count; index++) symbols[index] = symbol_of(words[count - 1 - index]);
    return is_read;
}

// False if nothing of the thread can be read.
static bool read_row(const struct watch *watch, symbol *row) {
    bool is_read = read_state(watch->state_file, row++);
    for (size_t index = 0; index < watch->target.stack.count; index++) {
        is_read |= read_part(watch, &watch->target.stack.items[index], row);
        row += word_count(&watch->target.stack.items[index]);
    }
    return is_read;
}

// A thread that waits for a CPU shows where it was some time ago. The kernel does not say that it waits, and
// advances its clock only at ticks and switches.
static bool is_stale(struct watch *watch, size_t row) {
    char text[32] = "";
    if (watch->schedule_file < 0 || pread(watch->schedule_file, text, sizeof text - 1, 0) <= 0) return false;
    uint64_t last_cpu_ns = watch->cpu_ns;
    watch->cpu_ns = strtoull(text, NULL, 10);
    const symbol *now = &watch->symbols[row * watch->column_count];
    return row && now[0] == RUNNABLE && watch->cpu_ns == last_cpu_ns &&
           memcmp(now + 1, now + 1 - watch->column_count, (watch->column_count - 1) * sizeof *now) == 0;
}

static bool wants_look_locked(const struct watch *watch) {
    return !watch->is_ended && watch->row_count < watch->wanted_rows && watch->tries_left;
}

static void look_locked(struct looker *looker, struct watch *watch) {
    size_t row = watch->row_count;
    pthread_mutex_unlock(&looker->lock);
    if (!watch->is_open) open_files(watch);
    uint64_t start_ns = clock_now_ns();
    bool is_read = read_row(watch, &watch->symbols[row * watch->column_count]);
    bool is_prompt = clock_now_ns() - start_ns < MAX_READ_NS;
    bool is_fresh = !is_stale(watch, row);
    watch->times_ns[row] = start_ns;
    pthread_mutex_lock(&looker->lock);
    watch->row_count += is_read && is_prompt && is_fresh;
    if (!is_read) watch->tries_left = 0;
}

static void look_at_all_locked(struct looker *looker, bool is_late) {
    for (size_t index = 0; index < looker->watches.count; index++) {
        struct watch *watch = looker->watches.items[index];
        if (!wants_look_locked(watch)) continue;
        if (!is_late) look_locked(looker, watch);
        if (watch->tries_left) watch->tries_left--;
    }
}

// Returns whether any of the others wants a look.
static bool drop_ended_locked(struct looker *looker) {
    size_t kept = 0;
    bool has_work = false;
    VECTOR_EACH (watch, &looker->watches) {
        has_work |= wants_look_locked(*watch);
        if ((*watch)->is_ended)
            free_watch(*watch);
        else
            looker->watches.items[kept++] = *watch;
    }
    looker->watches.count = kept;
    return has_work;
}

// Without slack a timer is not merged with the tick's. With a short slice, which Linux grants from 6.12 on, a
// thread that wakes gets a busy CPU at once.
static void become_punctual(void) {
    prctl(PR_SET_TIMERSLACK, 1);
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {sizeof attributes, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime_ns = SHORT_SLICE_NS};
    if (sched_getscheduler(0) == SCHED_OTHER && seccomp_allows(SYS_sched_setattr, EINVAL, EINVAL))
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static struct timespec timespec_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static void *run_looks(void *argument) {
    struct looker *looker = argument;
    unsigned seed = (unsigned)clock_now_ns();
    become_punctual();
    pthread_mutex_lock(&looker->lock);
    for (uint64_t due_ns = 0; !looker->is_ending;) {
        if (!drop_ended_locked(looker)) {
            pthread_cond_wait(&looker->has_changed, &looker->lock);
            continue;
        }
        // Each time follows from the one that was planned before, so that none depends on the scheduler.
        uint64_t now_ns = clock_now_ns();
        due_ns = MAX(due_ns, now_ns - 8 * MAX_GAP_NS);
        while (due_ns <= now_ns) due_ns += (uint64_t)rand_r(&seed) % MAX_GAP_NS;
        struct timespec due = timespec_of(due_ns);
        while (!looker->is_ending &&
               pthread_cond_clockwait(&looker->has_changed, &looker->lock, CLOCK_MONOTONIC, &due) == 0) {
        }
        look_at_all_locked(looker, clock_now_ns() - due_ns > MAX_DELAY_NS);
    }
    drop_ended_locked(looker);
    pthread_mutex_unlock(&looker->lock);
    VECTOR_FREE(&looker->watches);
    free(looker);
    return NULL;
}

struct looker *looker_create(void) {
    struct looker *looker = memory_zeroed(1, sizeof *looker);
    pthread_mutex_init(&looker->lock, NULL);
    pthread_cond_init(&looker->has_changed, NULL);
    if (pthread_create(&looker->thread, NULL, run_looks, looker) == 0) return looker;
    free(looker);
    return NULL;
}

static void tell_change_and_unlock(struct looker *looker) {
    pthread_cond_signal(&looker->has_changed);
    pthread_mutex_unlock(&looker->lock);
}

// The thread frees the looker, since it is left behind if it is stuck in a read.
void looker_free(struct looker *looker) {
    if (!looker) return;
    pthread_t thread = looker->thread;
    pthread_mutex_lock(&looker->lock);
    looker->is_ending = true;
    tell_change_and_unlock(looker);
    struct timespec limit = timespec_of(clock_now_ns() + MAX_JOIN_NS);
    if (pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &limit) != 0) pthread_detach(thread);
}

uint64_t looker_cpu_ns(const struct looker *looker) {
    clockid_t clock;
    return pthread_getcpuclockid(looker->thread, &clock) == 0 ? clock_read_ns(clock) : 0;
}

struct watch *looker_begin_watch(struct looker *looker, const struct watch_target *target) {
    struct watch *watch = memory_zeroed(1, sizeof *watch);
    watch->target = *target;
    watch->state_file = watch->memory_file = watch->pages_file = watch->schedule_file = -1;
    watch->column_count = 1;
    for (size_t index = 0; index < target->stack.count; index++)
        watch->column_count += word_count(&target->stack.items[index]);
    watch->symbols = memory_resize(NULL, SERIES_MAX_ROWS * watch->column_count, sizeof *watch->symbols);
    pthread_mutex_lock(&looker->lock);
    VECTOR_PUSH(&looker->watches, watch);
    pthread_mutex_unlock(&looker->lock);
    return watch;
}

void looker_end_watch(struct looker *looker, struct watch *watch) {
    pthread_mutex_lock(&looker->lock);
    watch->is_ended = true;
    tell_change_and_unlock(looker);
}

void looker_ask(struct looker *looker, struct watch *watch, size_t row_count) {
    pthread_mutex_lock(&looker->lock);
    watch->wanted_rows = MAX(MIN(row_count, SERIES_MAX_ROWS), watch->row_count);
    watch->tries_left = (watch->wanted_rows - watch->row_count) * TRIES_PER_ROW;
    tell_change_and_unlock(looker);
}

bool looker_get(struct looker *looker, const struct watch *watch, struct series *series) {
    pthread_mutex_lock(&looker->lock);
    *series = (struct series){watch->times_ns, watch->symbols, watch->row_count, watch->column_count, false};
    bool is_done = !wants_look_locked(watch);
    pthread_mutex_unlock(&looker->lock);
    return is_done;
}
