// The stub of signals/restart.h, and the record that it works from.
#ifndef TICKPROF_ARCH_RESTART_STUB_H
#define TICKPROF_ARCH_RESTART_STUB_H

// The size of a struct restart, and offsets in it.
#define RESTART_SIZE 104
#define RESTART_RESULT 0
#define RESTART_RESULT_SLOT 8
#define RESTART_UNBLOCKED 16
#define RESTART_PC 24
#define RESTART_ARGUMENTS 40
#define RESTART_IN_USE 88
#define RESTART_MORE 96

#ifndef __ASSEMBLER__
#include "arch/unwinding.h"

#include <stddef.h>
#include <stdint.h>

// The registers at the end of the interrupted call, of which the stub changes the first four arguments.
struct restart {
    long result;
    long *result_slot;  // For that of the repeated call.
    uint64_t unblocked; // At the end of the stub.
    uintptr_t pc, stack_pointer;
    long arguments[4];
    long discarded;
    uint64_t reblocked; // By the stub's own call, where it has let signals in.
    long in_use;        // Until the thread has left the stub.
    long more;          // Is added to the result, if it is positive.
};

_Static_assert(sizeof(struct restart) == RESTART_SIZE && offsetof(struct restart, result) == RESTART_RESULT &&
                   offsetof(struct restart, result_slot) == RESTART_RESULT_SLOT &&
                   offsetof(struct restart, unblocked) == RESTART_UNBLOCKED &&
                   offsetof(struct restart, pc) == RESTART_PC &&
                   offsetof(struct restart, arguments) == RESTART_ARGUMENTS &&
                   offsetof(struct restart, in_use) == RESTART_IN_USE &&
                   offsetof(struct restart, more) == RESTART_MORE,
               "the stub reads it");

// Makes the system call, unblocks signals, and goes back to the program. From the second label to the third,
// the result is only in its register.
extern __attribute__((visibility("hidden"))) const char restart_stub[], restart_returned[], restart_stored[],
    restart_stub_end[];
extern __attribute__((visibility("hidden"))) stub_personality restart_stub_personality;
#endif

#endif
