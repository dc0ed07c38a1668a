// One brief stop of one thread. A thread is traced only from the request until its release, so between
// samples the program's signals and system calls are its own, and the tracer's death leaves nothing stopped.
#ifndef TICKPROF_SOURCES_PTRACE_STOP_H
#define TICKPROF_SOURCES_PTRACE_STOP_H

#include "code/unwind/unwind.h"
#include "sources/ptrace/arch/registers.h"

// Whether a thread may be asked while another of its process is traced. That takes a timer, which this sets
// up for the calling thread.
bool stop_can_overlap(void);

// The stop, or the thread's end, is then reported by wait. False with errno. After EAGAIN an exec may be
// waiting for a traced thread to be reaped, and this one may be traced all the same, perhaps under its
// process's id.
bool stop_request(pid_t tid);

// False unless we trace a thread of that id.
bool stop_repeat_request(pid_t tid);

struct stop_copy {
    uint64_t registers[ARCH_REGISTER_COUNT];
    struct stack_window stack;
};

// Free the result. `main_stack_end` is that of the process's first thread.
struct stop_copy *stop_copy_thread(pid_t tid, const struct user_regs_struct *registers,
                                   uint64_t main_stack_end);

// Lets it go on as if nothing had happened. `wait_status` is what wait said of the stop. False if it was
// killed in the stop, and so has yet to be reaped.
bool stop_release(pid_t tid, int wait_status, const struct user_regs_struct *registers);

#endif
