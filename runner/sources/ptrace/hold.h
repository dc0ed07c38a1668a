// A thread in a ptrace stop, which is made to run system calls and then to visit the placed sampler.
//
// The runner may die at any moment. So the calls are made from a lifeline (arch/registers.h), by which the
// thread would find its way back alone, and each change is whole with one request to the kernel.
#ifndef TICKPROF_SOURCES_PTRACE_HOLD_H
#define TICKPROF_SOURCES_PTRACE_HOLD_H

#include "sources/ptrace/arch/registers.h"
#include "sources/ptrace/survey.h"

struct hold {
    pid_t tid;
    thread_registers own; // As it was stopped.
    bool has_mask;        // It is known, and every signal is blocked in its place.
    uint64_t mask;
    uint64_t lifeline; // Its address; zero while nothing has been changed.
    uint8_t padding[REGISTERS_LIFELINE_BYTES];
};

// Reads the registers, and keeps the stop from failing a call with EINTR. False if the thread is gone.
bool hold_begin(struct hold *hold, pid_t tid);

// Whether the thread has asked for each of its system calls to trap, as under Wine.
bool hold_traps_calls(const struct hold *hold);

// Whether it is about to take a signal that its own instruction has raised, whose handler must find it there.
// `signal` is that of the stop, or zero.
bool hold_is_at_fault(const struct hold *hold, int signal);

// Whether the kernel can be left to restart the thread's call. A signal that comes while the process stays
// stopped then ends the call as it should, but so would a tick that is pending.
bool hold_may_leave_restart(const struct hold *hold);

// Whether it waits under a mask of its own, as in sigsuspend. A signal must then be passed on at once, if it
// comes before hold_take_mask.
bool hold_is_in_masked_wait(const struct hold *hold);

// Writes the lifeline. False where there is no room for one.
bool hold_secure(struct hold *hold, const struct survey *survey, uint64_t padding);

// Sets the thread up for a call. It then needs PTRACE_SYSCALL, and stops at the call's entry and exit.
bool hold_prepare_call(struct hold *hold, long number, const long arguments[6]);

// Blocks every signal. For a masked wait, call it at the entry of the first call; otherwise at once.
bool hold_take_mask(struct hold *hold, const struct survey *survey);

// The two ways on, after which the thread can be detached: to that code, or back to where it was.
bool hold_send_to(struct hold *hold, const struct survey *survey, uint64_t pc);
void hold_restore(struct hold *hold, const struct survey *survey);

#endif
