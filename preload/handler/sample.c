#include "handler/sample.h"

#include "handler/context_x86_64.h"
#include "handler/pace.h"
#include "handler/pool.h"
#include "handler/runtime.h"
#include "handler/shield.h"
#include "handler/stack_copy.h"

enum {
    FOREIGN_STACK_SIZE = 64 * 1024, // Tried where the stack's end is unknown.
    GUARD_ZONE_SIZE = 128 * 1024,
    SCARCE_SIZE = 8 * 1024, // Of each window, when the pool is nearly full.
    REGISTERS_SIZE = WIRE_REGISTER_COUNT * sizeof(uint64_t),
};

struct window {
    uintptr_t start;
    uint32_t size;
    enum stack_kind kind;
};

// The handler may be on a small stack of the program's, so this stays small.
struct plan {
    struct window windows[WIRE_MAX_WINDOWS];
    size_t count;
    bool is_scarce;
    struct runtime_frames runtime;
    uint64_t tasks[WIRE_MAX_OPEN_TASKS];
    uint32_t tasks_size;
    const struct wire_wait_sum *wait; // Or NULL.
    const struct wire_fault *fault;   // Or NULL.
    int64_t value;
    size_t whole_size; // Of the record, where the pool has room.
};

static task_lister *_Atomic list_tasks;

void sample_set_task_lister(task_lister *lister) { list_tasks = lister; }

static void plan_window(struct plan *plan, uintptr_t start, size_t size, enum stack_kind kind) {
    if (plan->is_scarce && size > SCARCE_SIZE) size = SCARCE_SIZE;
    plan->windows[plan->count++] = (struct window){start, (uint32_t)size, kind};
}

static uintptr_t with_red_zone(uintptr_t pointer, uintptr_t lowest) {
    return pointer - lowest < CONTEXT_RED_ZONE ? lowest : pointer - CONTEXT_RED_ZONE;
}

// Adds what lies beyond the last window.
static void plan_further(struct plan *plan, uintptr_t start, uintptr_t end) {
    struct window *last = &plan->windows[plan->count - 1];
    if (end <= start || end <= last->start + last->size) return;
    if (start <= last->start + last->size)
        last->size = (uint32_t)(end - last->start);
    else
        plan_window(plan, start, end - start, last->kind);
}

// Until the runner has seen such a stack it needs all of it.
static void plan_large_stack(struct plan *plan, struct range live, enum stack_kind kind) {
    struct wire_stack_hint hint;
    size_t size = live.end - live.start, room = WIRE_MAX_STACK;
    bool has_hint = pool_read_stack_hint(&hint);
    plan_window(plan, live.start, has_hint || size > room ? WIRE_STACK_END : size, kind);
    for (size_t index = 0; has_hint && index < WIRE_HINT_PARTS; index++) {
        uint64_t far = hint.parts[index].far < size ? hint.parts[index].far : size;
        if (hint.parts[index].near >= far) continue;
        size_t length = far - hint.parts[index].near < room ? far - hint.parts[index].near : room;
        plan_further(plan, live.end - far, live.end - far + length);
        room -= length;
    }
    plan_further(plan, live.end - WIRE_STACK_END, live.end);
}

// A stack that the program supplies may include its guard pages, and after a fault the pointer may be in
// them.
static void plan_known_stack(struct plan *plan, uintptr_t pointer, struct range stack, enum stack_kind kind,
                             bool may_have_faulted) {
    uintptr_t start = with_red_zone(pointer, stack.start);
    if ((may_have_faulted || start - stack.start < GUARD_ZONE_SIZE) &&
        sys_is_bad_pointer((const void *)start)) {
        start = page_start(start) + PAGE_BYTES;
        if (start >= stack.end || sys_is_bad_pointer((const void *)start)) return;
    }
    if (plan->is_scarce || stack.end - start <= WIRE_LARGE_STACK) {
        plan_window(plan, start, stack.end - start, kind);
        plan_further(plan, stack.end - SCARCE_SIZE, stack.end);
    } else {
        plan_large_stack(plan, (struct range){start, stack.end}, kind);
    }
}

// The kernel puts the first frame at the end of a signal stack, and its context names that stack.
static uintptr_t pointer_before_handler(const stack_t *signal_stack, uintptr_t pointer) {
    uintptr_t end = range_of_stack(signal_stack).end;
    uintptr_t place = (end - offsetof(ucontext_t, uc_sigmask)) & -(uintptr_t)CONTEXT_ALIGNMENT;
    for (; place >= pointer && end - place < CONTEXT_MAX_FRAME; place -= CONTEXT_ALIGNMENT) {
        const ucontext_t *context = (const ucontext_t *)place;
        if (context->uc_stack.ss_sp == signal_stack->ss_sp &&
            context->uc_stack.ss_size == signal_stack->ss_size && !context->uc_link)
            return context_stack_pointer(context);
    }
    return 0;
}

static void plan_signal_stack(struct plan *plan, uintptr_t pointer, struct range stack,
                              enum stack_kind kind) {
    uintptr_t start = with_red_zone(pointer, stack.start);
    size_t size = stack.end - start;
    plan_window(plan, start, size < WIRE_STACK_END ? size : WIRE_STACK_END, kind);
}

static void plan_windows(struct plan *plan, const ucontext_t *context, bool may_have_faulted) {
    uintptr_t pointer = context_stack_pointer(context);
    struct range kernels = range_of_stack(&context->uc_stack),
                 programs = range_of_stack(&thread.program_signal_stack);
    if (range_holds(kernels, pointer)) {
        plan_signal_stack(plan, pointer, kernels, STACK_OF_KERNEL);
        pointer = pointer_before_handler(&context->uc_stack, pointer);
    }
    if (range_holds(programs, pointer)) {
        plan_signal_stack(plan, pointer, programs, STACK_OF_PROGRAM);
        // A signal stack that was a local variable may hold ordinary frames by now.
        uintptr_t before = thread.pointer_before_handler;
        if (!range_holds(thread.stack, pointer) || (before && before < pointer)) pointer = before;
    }
    if (!pointer) return;
    may_have_faulted |= plan->count > 0;
    if (range_holds(thread.coroutine_stack, pointer))
        plan_known_stack(plan, pointer, thread.coroutine_stack, STACK_OF_PROGRAM, may_have_faulted);
    else if (range_holds(thread.stack, pointer))
        plan_known_stack(plan, pointer, thread.stack, STACK_OF_THREAD, may_have_faulted);
    else
        plan_window(plan, with_red_zone(pointer, page_start(pointer)), FOREIGN_STACK_SIZE, STACK_UNKNOWN);
}

static size_t record_size(const struct plan *plan) {
    size_t size = sizeof(struct wire_sample) + sizeof(struct wire_section) + REGISTERS_SIZE;
    for (size_t index = 0; index < plan->count; index++)
        size += sizeof(struct wire_section) + wire_padded(plan->windows[index].size);
    if (plan->runtime.size) size += sizeof(struct wire_section) + wire_padded(plan->runtime.size);
    if (plan->tasks_size) size += sizeof(struct wire_section) + plan->tasks_size;
    if (plan->wait) size += sizeof(struct wire_section) + sizeof *plan->wait;
    if (plan->fault) size += sizeof(struct wire_section) + sizeof *plan->fault;
    return size;
}

static struct wire_section *copy_window(struct wire_section *section, const struct window *window) {
    size_t size = stack_copy(section + 1, window->start, window->size, window->kind);
    *section = (struct wire_section){WIRE_SECTION_STACK, (uint32_t)size, window->start};
    return (struct wire_section *)((char *)(section + 1) + wire_padded(size));
}

static struct wire_sample *claim(enum wire_type type, struct plan *plan, const ucontext_t *context,
                                 bool is_scarce) {
    plan->count = 0;
    plan->is_scarce = is_scarce;
    plan_windows(plan, context, type == WIRE_CRASH);
    size_t size = record_size(plan);
    if (!is_scarce) plan->whole_size = size;
    if (!is_scarce || plan->wait) return pool_try_claim(type, size);
    // The ticks of a runaway recursion can fill the samples' zone just before it crashes.
    struct wire_sample *crash = type == WIRE_CRASH ? pool_claim_detail(type, size) : NULL;
    return crash ? crash : pool_claim(type, size);
}

static bool fill_and_send(enum wire_type type, struct plan *plan, const ucontext_t *context) {
    const struct wire_wait_sum *wait = plan->wait;
    plan->runtime = type == WIRE_SAMPLE ? runtime_capture(context) : (struct runtime_frames){0};
    task_lister *lister = list_tasks;
    plan->tasks_size =
        lister ? (uint32_t)(lister(thread.tasks, thread.tid, plan->tasks) * sizeof *plan->tasks) : 0;
    struct wire_sample *sample = claim(type, plan, context, false);
    if (!sample) sample = claim(type, plan, context, true);
    if (!sample) return false;

    sample->metric = wait ? WIRE_METRIC_wait : WIRE_METRIC_cpu;
    sample->value = plan->value;
    sample->section_count = 1 + (uint32_t)plan->count + (plan->runtime.size > 0) + (plan->tasks_size > 0) +
                            (wait != NULL) + (plan->fault != NULL);

    struct wire_section *section = (struct wire_section *)(sample + 1);
    *section = (struct wire_section){WIRE_SECTION_REGISTERS, REGISTERS_SIZE, 0};
    context_copy_registers(context, (uint64_t *)(section + 1));
    shield_correct_registers((uint64_t *)(section + 1));
    section = (struct wire_section *)((char *)(section + 1) + REGISTERS_SIZE);
    for (size_t index = 0; index < plan->count; index++)
        section = copy_window(section, &plan->windows[index]);
    if (plan->tasks_size) {
        *section = (struct wire_section){WIRE_SECTION_TASKS, plan->tasks_size, 0};
        section = bytes_copy(section + 1, plan->tasks, plan->tasks_size);
    }
    if (wait) {
        *section = (struct wire_section){WIRE_SECTION_DETAIL, sizeof *wait, 0};
        section = bytes_copy(section + 1, wait, sizeof *wait);
    }
    if (plan->fault) {
        *section = (struct wire_section){WIRE_SECTION_FAULT, sizeof *plan->fault, 0};
        section = bytes_copy(section + 1, plan->fault, sizeof *plan->fault);
    }
    if (plan->runtime.size) {
        *section = (struct wire_section){WIRE_SECTION_RUNTIME, plan->runtime.size, plan->runtime.runtime};
        bytes_copy(section + 1, plan->runtime.bytes, plan->runtime.size);
    }
    pool_publish(&sample->record);
    return true;
}

// The caller sets the plan's `wait`, `fault` and `value`.
static bool send(enum wire_type type, struct plan *plan, const ucontext_t *context) {
    stack_copy_begin();
    bool sent = fill_and_send(type, plan, context);
    stack_copy_end();
    return sent;
}

static int64_t cpu_ns_of(uint32_t periods) {
    return (int64_t)periods * self.settings.tick_ns * self.settings.interval_ticks;
}

void sample_send_tick(const siginfo_t *info, const ucontext_t *context) {
    struct pace_turn turn = pace_begin(info);
    if (!turn.periods) return;
    struct plan plan;
    plan.wait = NULL;
    plan.fault = NULL;
    plan.value = cpu_ns_of(turn.periods);
    send(WIRE_SAMPLE, &plan, context);
    pace_end(turn, plan.whole_size, plan.runtime.size);
}

static bool send_other(enum wire_type type, const struct wire_fault *fault, const struct wire_wait_sum *wait,
                       const ucontext_t *context) {
    struct plan plan;
    plan.wait = wait;
    plan.fault = fault;
    plan.value = wait ? (int64_t)wait->off_cpu_ns : 0;
    return send(type, &plan, context);
}

void sample_send_crash(const siginfo_t *info, const ucontext_t *context) {
    send_other(WIRE_CRASH, &(struct wire_fault){info->si_signo, info->si_code, (uintptr_t)info->si_addr},
               NULL, context);
}

bool sample_send_wait(const struct wire_wait_sum *sum, const ucontext_t *context) {
    return send_other(WIRE_SAMPLE, NULL, sum, context);
}

void sample_skip(const siginfo_t *info) {
    pace_drop_deferred();
    struct wire_skipped *skipped = pool_claim(WIRE_SKIPPED, sizeof *skipped);
    if (!skipped) return;
    skipped->cpu_ns = (uint64_t)cpu_ns_of(1 + (uint32_t)info->si_overrun);
    pool_publish(&skipped->record);
}
