#include "process/children.h"

#include "code/modules.h"
#include "common/launch/inject.h"
#include "process/spawn_directory.h"
#include "process/thread_life.h"
#include "signals/actions.h"
#include "signals/fine_clock.h"
#include "signals/mask.h"
#include "signals/pending.h"
#include "signals/timer.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ON_STACK = 8192 };

// gVisor keeps a pending tick across exec, where it would kill the new program.
static bool hold_ticks_for_exec(const struct launch *launch) {
    if (launch->spawns || !self.settings.shields_calls || !thread.has_timer || thread.parked ||
        state_is_borrowed())
        return false;
    timer_pause();
    if (mask_read_real() & MASK_PROF) pending_drop_tick();
    return true;
}

// A new program inherits the kernel's mask and ignored signals, which must be the ones that its parent
// believes in.
static int start_with_true_signals(struct launch *launch, char *const *environment) {
    if (!self.owns_signals) return launch->start(launch, environment);
    bool holds_ticks = hold_ticks_for_exec(launch);
    uint64_t real = mask_read_real(), seen = mask_as_seen(real);
    if (seen != real) mask_change_real(SIG_SETMASK, seen);
    bool had_fine_clock = !launch->spawns && pending_stop_fine_clock_for_exec();
    bool ignoring = actions_begin_true_ignore();
    int error = launch->start(launch, environment);
    if (ignoring) actions_end_true_ignore();
    if (seen != real) mask_change_for_program(SIG_SETMASK, real);
    if (holds_ticks) timer_resume();
    if (had_fine_clock) fine_clock_ask_for(&thread);
    return error;
}

// E2BIG where there is no room for our variables.
static int start_wrapped(struct launch *launch, const struct wire_ticket *ticket) {
    size_t size = inject_size(launch->target.environment, &self.settings);
    bool large = size > MAX_ON_STACK;
    uint64_t on_stack[large ? 1 : size / sizeof(uint64_t) + 1];
    long space = large ? SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : (long)on_stack;
    if (space < 0) return E2BIG;
    if (large && !launch->spawns && state_is_borrowed()) {
        thread_life_free_exec_leftover();
        thread_life_exec_leftover = (struct range){(uintptr_t)space, (uintptr_t)space + size};
    }
    int error = start_with_true_signals(
        launch, inject_wrap((void *)space, launch->target.environment, &self.settings, ticket));
    if (thread_life_exec_leftover.start == (uintptr_t)space) thread_life_exec_leftover = (struct range){0};
    if (large) SYS(munmap, space, size);
    return error;
}

static enum wire_verdict inspect(const struct launch *launch, bool *exists) {
    if (!launch->spawns && !state_is_borrowed()) modules_send_if_alone();
    struct inspect_target target = launch->target;
    target.search_path = target.search ? inject_find(environ, "PATH=") : NULL;
    bool may_move = launch->file_actions && *target.path != '/';
    if (may_move) target.directory = spawn_directory_open(launch->file_actions);
    enum wire_verdict verdict = inspect_program(&target, &self.settings, exists);
    if (may_move && target.directory >= 0) SYS(close, target.directory);
    return verdict;
}

int children_launch(struct launch *launch) {
    static const struct launch_steps steps = {inspect, start_with_true_signals, start_wrapped};
    return launch_program(launch, &steps);
}
