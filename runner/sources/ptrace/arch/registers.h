// The registers of a thread that is in a ptrace stop, and what they say of its system call. Each CPU has a
// registers.c of its own.
#ifndef TICKPROF_SOURCES_PTRACE_ARCH_REGISTERS_H
#define TICKPROF_SOURCES_PTRACE_ARCH_REGISTERS_H

#include "common/arch/cpu.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

// False unless the thread is in a stop of ours.
bool registers_read(pid_t tid, struct user_regs_struct *registers);

bool registers_are_64_bit(const struct user_regs_struct *registers);

void registers_to_dwarf(const struct user_regs_struct *registers, uint64_t words[ARCH_REGISTER_COUNT]);

// Where libc has put the thread's descriptor, which lies at the end of its stack; zero where it has none.
// `memory` is its /proc/TID/mem.
uint64_t registers_thread_descriptor(const struct user_regs_struct *registers, int memory);

// Whether it is returning from a system call that does nothing but wait.
bool registers_follow_wait(const struct user_regs_struct *registers);

// If the stop has made a system call fail with EINTR, has the kernel restart it instead.
void registers_undo_interruption(pid_t tid, const struct user_regs_struct *registers);

#endif
