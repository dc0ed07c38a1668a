// The system call from which a thread was returning when a signal came.
#ifndef TICKPROF_ARCH_SYSCALL_SITE_H
#define TICKPROF_ARCH_SYSCALL_SITE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

// Its number is not among the registers, since the result has replaced it.
struct call {
    long result, arguments[6];
    uintptr_t pc, stack_pointer;
};

// Whether there is such a call. With `may_be_rewritten`, also looks for one that gVisor has turned into a
// jump.
bool syscall_site_is_return(const ucontext_t *context, bool may_be_rewritten);

// Changes a register that the call has destroyed anyway, so that syscall_site_is_return is false from then
// on.
void syscall_site_disguise(ucontext_t *context);

// Marks a context that the kernel may have set back, to make an interrupted call again. A loop that is about
// to repeat its call looks the same. The mark is in a register that the call destroys, and so ends with it.
void syscall_site_mark_rewound(ucontext_t *context);

// Where there is that mark: the call's number, and the call with the address at which it returns. Else -1.
long syscall_site_read_rewound(const ucontext_t *context, struct call *call);

struct call syscall_site_read(const ucontext_t *context);

// Makes the context that of a return from this call.
void syscall_site_write(ucontext_t *context, const struct call *call);

// Makes the thread go on at `stub`, with all in place for the system call, and with its record.
void syscall_site_divert(ucontext_t *context, const struct call *call, long number, const void *stub,
                         const void *record);

// Whether it is just behind a call that gVisor has rewritten, whatever the result.
bool syscall_site_is_rewritten_return(const ucontext_t *context);

// Sets a context that has returned from a call back to make this one, as the kernel does for a restart.
void syscall_site_rewind(ucontext_t *context, long number);

// The number that the code before `pc` has loaded, or -1 where that is not plain to see.
long syscall_site_number(uintptr_t pc);

#endif
