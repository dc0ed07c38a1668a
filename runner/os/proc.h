// The files in /proc that describe a process or a thread. A `tid` of zero means the whole process. Each call
// fails where that is gone or hidden.
#ifndef TICKPROF_OS_PROC_H
#define TICKPROF_OS_PROC_H

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc_stat {
    char name[64];
    char letter; // The state, as ps shows it.
    pid_t parent;
    uint64_t flags;                   // Among them those below.
    int wait_status;                  // Of a zombie. Zero, too, where it is hidden.
    uint64_t cpu_ns, children_cpu_ns; // To 10 ms.
    uint64_t start_ns;                // On CLOCK_BOOTTIME.
    uint64_t code_start, stack_start; // Where the last exec put them.
};

// The kernel's PF_EXITING, PF_IO_WORKER and PF_FORKNOEXEC.
enum { PROC_IS_EXITING = 0x4, PROC_IS_IO_WORKER = 0x10, PROC_HAS_NOT_EXECED = 0x40 };

// Returns the size, or -1. The text gets a NUL.
ssize_t proc_read(pid_t pid, pid_t tid, const char *name, char *text, size_t room);

bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *status);

// Without the kernel's schedstat, the clock is coarse and there are no turns and no delay.
struct proc_schedule {
    uint64_t cpu_ns;
    uint64_t delay_ns; // Ready to run, but not running.
    uint64_t turns;    // How often the thread was given a CPU.
};

bool proc_read_schedule(pid_t pid, pid_t tid, struct proc_schedule *schedule);

// The first number in a line of `status`, such as "TracerPid"; or -1.
long proc_read_status_number(pid_t pid, const char *field);

// A line that is a set of bits, such as "SigBlk".
uint64_t proc_read_status_bits(pid_t pid, const char *field);

// (uid_t)-1 where it cannot be read.
uid_t proc_read_effective_user(pid_t pid);

// The id that a process or thread has in its own pid namespace.
pid_t proc_read_own_id(pid_t id);

// Whether it is in the runner's namespace of that kind, such as "pid". True where that cannot be told.
bool proc_shares_namespace(pid_t pid, const char *kind);

typedef VECTOR(pid_t) pid_list;

// Replaces the list with the threads of a process or, for a pid of zero, with all processes.
void proc_list(pid_t pid, pid_list *list);
bool proc_list_holds(const pid_list *list, pid_t id);

// The pid that was given out last, or a constant where the kernel does not say. The second reads it through
// the descriptor that the first gives.
int proc_open_last_pid(void);
long proc_last_pid(int descriptor);

#endif
