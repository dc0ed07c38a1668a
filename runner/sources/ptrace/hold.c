#include "sources/ptrace/hold.h"

#include <linux/rseq.h>
#include <signal.h>
#include <sys/ptrace.h>

// Requests of Linux 5.13 and 6.4, and their answers.
enum { GET_RSEQ = 0x420f, GET_SYSCALL_DISPATCH = 0x4211 };

struct rseq_configuration {
    uint64_t address;
    uint32_t size, signature, flags, padding;
};

struct dispatch_configuration {
    uint64_t mode, selector, offset, length;
};

bool hold_begin(struct hold *hold, pid_t tid) {
    *hold = (struct hold){.tid = tid};
    if (!registers_read(tid, &hold->own)) return false;
    long result = registers_call_result(&hold->own);
    registers_undo_interruption(&hold->own);
    return result == registers_call_result(&hold->own) || registers_write(tid, &hold->own);
}

bool hold_traps_calls(const struct hold *hold) {
    struct dispatch_configuration dispatch = {0};
    ptrace((enum __ptrace_request)GET_SYSCALL_DISPATCH, hold->tid, sizeof dispatch, &dispatch);
    return dispatch.mode;
}

static uint64_t bit_of(int signal) { return signal ? UINT64_C(1) << (signal - 1) : 0; }

bool hold_is_at_fault(const struct hold *hold, int signal) {
    uint64_t pending = proc_read_status_bits(hold->tid, "SigPnd");
    if (pending) pending &= ~proc_read_status_bits(hold->tid, "SigBlk");
    return (pending | bit_of(signal)) & (bit_of(SIGSEGV) | bit_of(SIGBUS) | bit_of(SIGILL) | bit_of(SIGFPE) |
                                         bit_of(SIGTRAP) | bit_of(SIGSYS));
}

bool hold_may_leave_restart(const struct hold *hold) {
    uint64_t ticks = bit_of(WIRE_SIGNAL_WHEN_PLACED) | bit_of(WIRE_SIGNAL_BESIDE_PRELOAD) | bit_of(SIGPROF);
    return registers_call(&hold->own) >= 0 &&
           wire_result_asks_for_restart(registers_call_result(&hold->own)) &&
           !(proc_read_status_bits(hold->tid, "SigPnd") & ticks);
}

bool hold_is_in_masked_wait(const struct hold *hold) {
    long call = registers_call(&hold->own);
    return call == SYS_rt_sigsuspend || call == SYS_ppoll || call == SYS_pselect6 ||
           call == SYS_epoll_pwait || call == SYS_epoll_pwait2 || call == SYS_io_pgetevents ||
           call == SYS_io_uring_enter;
}

// The kernel would abort a restartable sequence after the stop, but not once the thread has been elsewhere.
static void abort_sequence(struct hold *hold, const struct survey *survey) {
    struct rseq_configuration configuration = {0};
    struct rseq_cs sequence;
    uint64_t current = 0;
    if (ptrace((enum __ptrace_request)GET_RSEQ, hold->tid, sizeof configuration, &configuration) > 0 &&
        configuration.address &&
        survey_read(survey, configuration.address + offsetof(struct rseq, rseq_cs), &current,
                    sizeof current) &&
        current && survey_read(survey, current, &sequence, sizeof sequence) &&
        registers_pc(&hold->own) - sequence.start_ip < sequence.post_commit_offset)
        registers_set_pc(&hold->own, sequence.abort_ip);
}

static bool write_lifeline(const struct hold *hold, const struct survey *survey, bool has_mask) {
    uint8_t code[REGISTERS_LIFELINE_BYTES];
    thread_registers going_on = registers_for_going_on(hold->own);
    registers_make_lifeline(code, &going_on, has_mask ? SIG_SETMASK : SIG_BLOCK, has_mask ? hold->mask : 0);
    return survey_write(survey, hold->lifeline, code, sizeof code);
}

bool hold_secure(struct hold *hold, const struct survey *survey, uint64_t padding) {
    abort_sequence(hold, survey);
    hold->lifeline =
        padding && survey_read(survey, padding, hold->padding, sizeof hold->padding) ? padding : 0;
    if (hold->lifeline && !write_lifeline(hold, survey, false)) hold->lifeline = 0;
    return hold->lifeline;
}

bool hold_prepare_call(struct hold *hold, long number, const long arguments[6]) {
    thread_registers registers = registers_for_call(hold->own, hold->lifeline, number, arguments);
    return registers_write(hold->tid, &registers);
}

static bool set_mask(const struct hold *hold, uint64_t mask) {
    return ptrace(PTRACE_SETSIGMASK, hold->tid, sizeof mask, &mask) == 0;
}

bool hold_take_mask(struct hold *hold, const struct survey *survey) {
    if (hold->has_mask) return true;
    return hold->has_mask = ptrace(PTRACE_GETSIGMASK, hold->tid, sizeof hold->mask, &hold->mask) == 0 &&
                            write_lifeline(hold, survey, true) && set_mask(hold, ~UINT64_C(0));
}

static void remove_lifeline(struct hold *hold, const struct survey *survey) {
    survey_write(survey, hold->lifeline, hold->padding, sizeof hold->padding);
    hold->lifeline = 0;
}

bool hold_send_to(struct hold *hold, const struct survey *survey, uint64_t pc) {
    thread_registers registers = registers_for_visit(hold->own, pc);
    if (!registers_write(hold->tid, &registers)) return false;
    remove_lifeline(hold, survey);
    return true;
}

// Until it has the mask, the thread has not left the kernel, which then restarts its call by itself.
void hold_restore(struct hold *hold, const struct survey *survey) {
    if (!hold->lifeline) return;
    thread_registers registers = hold->has_mask ? registers_for_going_on(hold->own) : hold->own;
    if (hold->has_mask) set_mask(hold, hold->mask);
    registers_write(hold->tid, &registers);
    remove_lifeline(hold, survey);
}
