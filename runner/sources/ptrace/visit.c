#include "sources/ptrace/visit.h"

#include "base/clock.h"
#include "base/memory.h"
#include "common/launch/inspect.h"
#include "os/listener.h"
#include "sources/ptrace/filters.h"
#include "sources/ptrace/privilege.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOADER_LIMIT_NS (2 * NS_PER_SECOND)

enum { LEAST_SPARE_BYTES = 2 * WIRE_LEAST_SHARE };

struct stop {
    int event;  // PTRACE_EVENT_EXEC, PTRACE_EVENT_STOP or zero.
    int signal; // That the thread was about to take; or zero.
    bool is_at_call, is_of_group;
};

static struct stop stop_of(int wait_status) {
    struct stop stop = {.event = wait_status >> 16, .is_at_call = WSTOPSIG(wait_status) == (SIGTRAP | 0x80)};
    stop.signal = stop.event || stop.is_at_call ? 0 : WSTOPSIG(wait_status);
    stop.is_of_group = stop.event == PTRACE_EVENT_STOP && WSTOPSIG(wait_status) != SIGTRAP;
    return stop;
}

// A request fails only for a thread that has been killed, whose end wait reports next.
static void go_on(struct visit *visit, enum visit_stage stage, int signal) {
    ptrace(PTRACE_SYSCALL, visit->errand.tid, NULL, (long)signal);
    visit->stage = stage;
}

static void let_go(struct visit *visit, int signal) {
    hold_restore(&visit->hold, &visit->survey);
    if (ptrace(PTRACE_DETACH, visit->errand.tid, NULL, (long)signal) == 0) visit->stage = VISIT_IS_OVER;
}

static void give_up(struct visit *visit, const struct visit_context *context, const char *cause, int signal) {
    let_go(visit, signal);
    if (context->on_failure && visit->stage == VISIT_IS_OVER)
        context->on_failure(context->owner, &visit->errand, cause);
}

// A call that the stop has cut short can be completed only once the sampler is in.
static bool has_room(const struct visit *visit, const struct sampler *sampler) {
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    prlimit(visit->errand.pid, RLIMIT_AS, NULL, &space);
    return space.rlim_cur == RLIM_INFINITY || visit->survey.sampler ||
           (inspect_pool_fits(space.rlim_cur, WIRE_LEAST_SHARE) &&
            (uint64_t)proc_read_status_number(visit->survey.tid, "VmSize") * 1024 + sampler->whole_size +
                    LEAST_SPARE_BYTES <=
                space.rlim_cur);
}

static bool prepare_start(struct visit *visit, struct visit_context *context) {
    struct briefing *briefing = &visit->errand.briefing;
    if (fnmatch("*/valgrind/*-linux", visit->survey.executable, 0) == 0)
        return error_set(&visit->cause,
                         "is a tool of valgrind, which would hand the sampler's ticks to its program");
    if (!has_room(visit, context->sampler))
        return error_set(&visit->cause, "has too low a limit on its address space (ulimit -v)");
    briefing->sites = sites_find(&context->sites, &visit->survey, visit->errand.is_at_exec);
    if (context->ticks_interrupt_calls && briefing->sites.hides_numbers && !briefing->sites.has_go)
        return error_set(&visit->cause,
                         "would have its system calls cut short by ticks: this kernel lets them, and "
                         "only the preload can shield that libc");
    if (briefing->is_beside_preload) briefing->sites.sites.count = 0, briefing->sites.has_action_site = false;
    briefing->is_alone = visit->errand.is_at_exec;
    visit->awaits_pool = briefing->is_handed_pool = !proc_shares_namespace(visit->survey.tid, "net");
    return true;
}

bool visit_prepare(struct visit *visit, struct visit_context *context) {
    if (!survey_is_for_this_cpu(&visit->survey)) return error_set(&visit->cause, "is a 32-bit program");
    if (!(visit->padding = survey_find_padding(&visit->survey, REGISTERS_LIFELINE_BYTES)))
        return error_set(&visit->cause,
                         "has no spare bytes in its code, from which the sampler could be started");
    return visit->errand.briefing.order != WIRE_VISIT_START || prepare_start(visit, context);
}

// Code that is never writable passes the rules against writable code, and the tracer can write it all the
// same.
static bool prepare_call(struct visit *visit, const struct sampler *sampler) {
    const long flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, start = (long)visit->survey.sampler;
    const long whole = (long)sampler->whole_size, code = (long)sampler->code_size;
    switch (visit->call) {
    case CALL_MAP_CODE:
        return hold_prepare_call(&visit->hold, SYS_mmap,
                                 (long[6]){0, whole, PROT_READ | PROT_EXEC, flags, -1});
    case CALL_MAP_DATA:
        return hold_prepare_call(
            &visit->hold, SYS_mmap,
            (long[6]){start + code, whole - code, PROT_READ | PROT_WRITE, flags | MAP_FIXED, -1});
    case CALL_UNMAP: return hold_prepare_call(&visit->hold, SYS_munmap, (long[6]){start, whole});
    default:
        return hold_prepare_call(&visit->hold, SYS_rt_sigprocmask,
                                 (long[6]){SIG_BLOCK, 0, 0, sizeof(uint64_t)});
    }
}

static bool may_make_calls(struct visit *visit) {
    struct errand *errand = &visit->errand;
    if (!registers_are_64_bit(&visit->hold.own)) return error_set(&visit->cause, "is a 32-bit program");
    if (hold_traps_calls(&visit->hold))
        return error_set(&visit->cause, "traps its own system calls, and would trap the sampler's");
    return !errand->reads_filters ||
           filters_read(errand->tid, errand->briefing.ticket.refused_syscalls, &visit->cause);
}

// A signal that the stop has found is blocked by then, and so goes back into the queue.
static void begin_calls(struct visit *visit, const struct visit_context *context, int signal) {
    struct hold *hold = &visit->hold;
    bool is_masked = hold_is_in_masked_wait(hold);
    visit->survey.held = hold->tid;
    visit->call = visit->survey.sampler ? CALL_NOTHING : CALL_MAP_CODE;
    if (!may_make_calls(visit))
        give_up(visit, context, visit->cause.text, signal);
    else if (is_masked && signal)
        give_up(visit, context, NULL, signal);
    else if (!hold_secure(hold, &visit->survey, visit->padding))
        give_up(visit, context, "has code that this kernel lets no tracer write to", signal);
    else if (!prepare_call(visit, context->sampler) || (!is_masked && !hold_take_mask(hold, &visit->survey)))
        give_up(visit, context, "cannot have its signals held back by a tracer on this kernel", signal);
    else
        go_on(visit, VISIT_BEFORE_CALL, signal);
}

// Another tickprof may have come and gone between the survey and the stop. Two samplers crash a process.
static bool is_forestalled(const struct visit *visit, const struct sampler *sampler) {
    if (visit->errand.briefing.order != WIRE_VISIT_START) return false;
    struct survey now;
    struct resident resident;
    bool has_changed = survey_take(&now, visit->errand.tid, sampler) &&
                       resident_read(&now, sampler, &resident) &&
                       (resident.run_id != visit->errand.former_run_id ||
                        (resident.is_collecting && resident.run_id != visit->errand.briefing.ticket.run_id));
    survey_free(&now);
    return has_changed;
}

// A later run may have taken the sampler over by now.
static bool is_order_stale(const struct visit *visit, const struct sampler *sampler) {
    struct resident resident;
    return visit->errand.briefing.order != WIRE_VISIT_START &&
           resident_read(&visit->survey, sampler, &resident) &&
           resident.run_id != visit->errand.briefing.ticket.run_id;
}

// A process that was stopped would stop again at once, and stay in the middle of its visit.
static void send_on_visit(struct visit *visit, const struct visit_context *context) {
    struct briefing *briefing = &visit->errand.briefing;
    struct wire_visit state = {.mask = visit->hold.mask};
    registers_describe(&visit->hold.own, &state);
    if (is_order_stale(visit, context->sampler)) briefing->order = WIRE_VISIT_NONE;
    uint64_t pc = resident_brief(&visit->survey, context->sampler, briefing, &state);
    if (!pc || !hold_send_to(&visit->hold, &visit->survey, pc)) {
        give_up(visit, context, "has memory that could not be written to", 0);
        return;
    }
    if (briefing->order == WIRE_VISIT_START && context->on_start)
        context->on_start(context->owner, &visit->errand, &visit->survey);
    if (visit->awaits_pool || visit->was_stopped)
        go_on(visit, VISIT_IS_ESCORTED, 0);
    else
        let_go(visit, 0);
}

static void end_call(struct visit *visit, const struct visit_context *context, long result) {
    if (visit->call != CALL_UNMAP && result < 0)
        error_set(&visit->cause, "could not map memory for the sampler: %s", strerror((int)-result));
    if (visit->call == CALL_UNMAP || (visit->call == CALL_MAP_CODE && result < 0)) {
        give_up(visit, context, visit->cause.text, 0);
        return;
    }
    if (visit->call == CALL_MAP_CODE) {
        visit->survey.sampler = (uint64_t)result;
        visit->call = CALL_MAP_DATA;
    } else if (visit->call == CALL_NOTHING ||
               (result >= 0 && resident_write_image(&visit->survey, context->sampler))) {
        send_on_visit(visit, context);
        return;
    } else {
        if (result >= 0) error_set(&visit->cause, "has memory that could not be written to");
        visit->call = CALL_UNMAP;
    }
    prepare_call(visit, context->sampler);
    go_on(visit, VISIT_BEFORE_CALL, 0);
}

// With every signal blocked, any but SIGSTOP is a fault of our call, and not the program's to get.
static void on_stop_in_calls(struct visit *visit, const struct visit_context *context, struct stop stop) {
    thread_registers registers;
    if (stop.signal && !visit->hold.has_mask)
        give_up(visit, context, NULL, stop.signal);
    else if (stop.signal && stop.signal != SIGSTOP)
        give_up(visit, context, "does not let a tracer make system calls in it", 0);
    else if (!stop.is_at_call)
        go_on(visit, visit->stage, stop.signal);
    else if (visit->stage == VISIT_BEFORE_CALL && hold_take_mask(&visit->hold, &visit->survey))
        go_on(visit, VISIT_IN_CALL, 0);
    else if (visit->stage == VISIT_IN_CALL && registers_read(visit->errand.tid, &registers))
        end_call(visit, context, registers_call_result(&registers));
    else
        give_up(visit, context, NULL, 0);
}

// Another network namespace cannot reach the runner's socket, so the runner reaches for one of the visitor's.
static void hand_pool_over(const struct visit *visit, const struct visit_context *context,
                           uint64_t ends_address) {
    int ends[2] = {-1, -1},
        pool = context->pool_of(context->owner, proc_read_effective_user(visit->errand.tid));
    survey_read(&visit->survey, ends_address, ends, sizeof ends);
    int process = (int)syscall(SYS_pidfd_open, visit->errand.pid, 0);
    int end = process >= 0 ? (int)syscall(SYS_pidfd_getfd, process, ends[1], 0) : -1;
    if (end >= 0 && pool >= 0) listener_send_descriptor(end, pool);
    if (end >= 0) close(end);
    if (process >= 0) close(process);
}

// A stopped process would stay in the last instructions of its slot, and each further visit would take
// another.
static void end_visit(const struct visit *visit, const struct visit_context *context,
                      thread_registers registers, size_t slot) {
    struct wire_visit state;
    uint64_t address = resident_slot_address(&visit->survey, context->sampler, slot);
    if (!survey_read(&visit->survey, address, &state, sizeof state)) return;
    // gVisor, where ticks interrupt calls, would hand the program the code that asks for the restart.
    bool leaves_restart = !context->ticks_interrupt_calls && hold_may_leave_restart(&visit->hold);
    registers = leaves_restart ? visit->hold.own : registers_after_visit(registers, &state);
    if (registers_write(visit->errand.tid, &registers))
        survey_write(&visit->survey, address + offsetof(struct wire_visit, is_busy), &(uint64_t){false},
                     sizeof state.is_busy);
}

static void escort(struct visit *visit, const struct visit_context *context, struct stop stop) {
    thread_registers registers;
    bool has_returned = stop.is_at_call && registers_read(visit->errand.tid, &registers) &&
                        registers_call_result(&registers) == 0;
    if (has_returned && visit->awaits_pool && registers_call(&registers) == SYS_socketpair) {
        hand_pool_over(visit, context, (uint64_t)registers_call_argument(&registers, 3));
        visit->awaits_pool = false;
    }
    uint64_t visit_code = visit->survey.sampler + (uint64_t)context->sampler->header.visit_code;
    size_t slot = has_returned ? (registers_pc(&registers) - visit_code) / WIRE_VISIT_CODE_SIZE : SIZE_MAX;
    bool is_back = slot < WIRE_VISIT_SLOTS;
    if (is_back) end_visit(visit, context, registers, slot);
    if (is_back || !(visit->awaits_pool || visit->was_stopped))
        let_go(visit, stop.signal);
    else
        go_on(visit, VISIT_IS_ESCORTED, stop.signal);
}

static bool survey_new_program(struct visit *visit, const struct visit_context *context) {
    survey_free(&visit->survey);
    return hold_begin(&visit->hold, visit->errand.tid) &&
           survey_take(&visit->survey, visit->errand.tid, context->sampler);
}

static bool runs_loader(const struct survey *survey) {
    return survey_auxiliary(survey, AT_BASE) || fnmatch("ld[-.]*so*", basename(survey->executable), 0) == 0;
}

// A loader is followed until it has mapped the libraries, whose calls need hooks too.
static void begin_program(struct visit *visit, struct visit_context *context) {
    pid_list *tids = &visit->errand.briefing.tids;
    if (!survey_new_program(visit, context)) {
        give_up(visit, context, "has memory that is closed to tickprof", 0);
    } else if (visit->stage == VISIT_IN_EXEC && runs_loader(&visit->survey)) {
        visit->deadline_ns = clock_now_ns() + LOADER_LIMIT_NS;
        go_on(visit, VISIT_IN_LOADER, 0);
    } else if (!visit_prepare(visit, context)) {
        give_up(visit, context, visit->cause.text, 0);
    } else {
        VECTOR_PUSH(tids, proc_read_own_id(visit->errand.tid));
        begin_calls(visit, context, 0);
    }
}

static void on_stop_in_loader(struct visit *visit, struct visit_context *context, struct stop stop) {
    thread_registers registers;
    if (stop.is_at_call && registers_read(visit->errand.tid, &registers) &&
        registers_have_set_thread_pointer(&registers))
        begin_program(visit, context);
    else if (stop.is_of_group || clock_now_ns() > visit->deadline_ns)
        give_up(visit, context, NULL, stop.signal);
    else
        go_on(visit, VISIT_IN_LOADER, stop.signal);
}

// The exec's result is yet to be written, so nothing can be changed before its exit.
static void on_exec(struct visit *visit, const struct visit_context *context) {
    bool was_expected = visit->errand.is_at_exec;
    if (was_expected ? visit->stage == VISIT_IN_LOADER || context->on_exec(context->owner, &visit->errand)
                     : privilege_was_lost(visit->errand.tid))
        go_on(visit, was_expected ? VISIT_IN_EXEC : VISIT_IN_WRONG_EXEC, 0);
    else if (was_expected)
        let_go(visit, 0);
    else
        give_up(visit, context, NULL, 0);
}

static void repeat_exec(struct visit *visit, const struct visit_context *context) {
    bool is_open = survey_new_program(visit, context);
    visit->survey.held = visit->errand.tid;
    if (is_open) privilege_repeat_exec(&visit->hold, &visit->survey);
    visit->hold.lifeline = 0;
    let_go(visit, 0);
}

void visit_on_stop(struct visit *visit, struct visit_context *context, int wait_status) {
    struct stop stop = stop_of(wait_status);
    visit->was_stopped |= stop.is_of_group;
    if (stop.event == PTRACE_EVENT_EXEC) {
        on_exec(visit, context);
        return;
    }
    switch (visit->stage) {
    case VISIT_AWAITS_STOP:
        if (!hold_begin(&visit->hold, visit->errand.tid)) break;
        if (survey_is_current(&visit->survey) && !hold_is_at_fault(&visit->hold, stop.signal) &&
            !is_forestalled(visit, context->sampler))
            begin_calls(visit, context, stop.signal);
        else
            give_up(visit, context, NULL, stop.signal);
        break;
    case VISIT_IN_EXEC: begin_program(visit, context); break;
    case VISIT_IN_WRONG_EXEC: repeat_exec(visit, context); break;
    case VISIT_IN_LOADER: on_stop_in_loader(visit, context, stop); break;
    case VISIT_BEFORE_CALL:
    case VISIT_IN_CALL: on_stop_in_calls(visit, context, stop); break;
    case VISIT_IS_ESCORTED: escort(visit, context, stop); break;
    default: // The exec has been called off, or a stop has come before it.
        hold_begin(&visit->hold, visit->errand.tid);
        if (stop.signal && !visit->is_called_off)
            ptrace(PTRACE_CONT, visit->errand.tid, NULL, (long)stop.signal);
        else
            let_go(visit, stop.signal);
    }
}

void visit_free(struct visit *visit) {
    survey_free(&visit->survey);
    VECTOR_FREE(&visit->errand.briefing.tids);
    VECTOR_FREE(&visit->errand.briefing.sites.sites);
    free(visit);
}
