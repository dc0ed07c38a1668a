// The registers of a thread that is in a ptrace stop, and code to put into its process. Each CPU has a
// registers.c of its own.
#ifndef TICKPROF_SOURCES_PTRACE_ARCH_REGISTERS_H
#define TICKPROF_SOURCES_PTRACE_ARCH_REGISTERS_H

#include "common/arch/syscall.h"
#include "wire/placed.h"

#include <sys/types.h>
#include <sys/user.h>

typedef struct user_regs_struct thread_registers;

// False unless the thread is in a stop of ours.
bool registers_read(pid_t tid, thread_registers *registers);
bool registers_write(pid_t tid, const thread_registers *registers);

bool registers_are_64_bit(const thread_registers *registers);
uint64_t registers_pc(const thread_registers *registers);
uint64_t registers_stack_pointer(const thread_registers *registers);
void registers_set_pc(thread_registers *registers, uint64_t pc);

// The system call that the thread is in or has just ended; or -1.
long registers_call(const thread_registers *registers);
long registers_call_argument(const thread_registers *registers, int index);
long registers_call_result(const thread_registers *registers);

// Whether the thread has just set its thread pointer, as a loader does once it has mapped the libraries.
bool registers_have_set_thread_pointer(const thread_registers *registers);

// A call that the stop has made fail with EINTR gets the result that restarts it unless a handler runs.
void registers_undo_interruption(thread_registers *registers);

// As they would be once the kernel has restarted an interrupted call.
thread_registers registers_for_going_on(thread_registers registers);

// For making a call at `pc`, which is a system call instruction.
thread_registers registers_for_call(thread_registers registers, uint64_t pc, long number,
                                    const long arguments[6]);

// For running the placed sampler's code at `pc`.
thread_registers registers_for_visit(thread_registers registers, uint64_t pc);
void registers_describe(const thread_registers *registers, struct wire_visit *visit);

// For a thread at the last system call of that visit: the registers that it would go on with.
thread_registers registers_after_visit(thread_registers registers, const struct wire_visit *visit);

// Position-independent code that begins with a system call instruction. A thread that runs on from there, as
// when the runner dies, sets its mask as rt_sigprocmask(how, mask) does, and goes on with those registers.
enum { REGISTERS_LIFELINE_BYTES = 168 };
void registers_make_lifeline(uint8_t code[REGISTERS_LIFELINE_BYTES], const thread_registers *going_on,
                             int how, uint64_t mask);

#endif
