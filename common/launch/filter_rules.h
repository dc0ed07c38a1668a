// What a seccomp filter would do to a system call, whatever the arguments. A NULL filter is strict mode.
#ifndef TICKPROF_COMMON_LAUNCH_FILTER_RULES_H
#define TICKPROF_COMMON_LAUNCH_FILTER_RULES_H

#include "wire/pool.h"

#include <linux/filter.h>

// For one that the program gives: libraries probe for seccomp with arguments that cannot work.
bool filter_rules_are_readable(const struct sock_fprog *filter);

// Whether the call may be punished, or cannot succeed.
bool filter_rules_forbid(const struct sock_fprog *filter, uint32_t number);

// Sets the bit of each such call.
void filter_rules_add_refusals(const struct sock_fprog *filter, uint64_t refused[WIRE_SYSCALL_WORDS]);

// The name of a refused call without which the placed sampler could not work, or not leave. NULL for none.
const char *filter_rules_find_vital(const uint64_t refused[WIRE_SYSCALL_WORDS]);

#endif
