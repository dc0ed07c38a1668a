// What the kernel says of another process.
#ifndef TICKPROF_OS_PROCESS_STATUS_H
#define TICKPROF_OS_PROCESS_STATUS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// As ps shows it; zero where /proc does not tell.
char process_status_letter(pid_t pid);

// A zombie exists, but is not running.
bool process_status_exists(pid_t pid);
bool process_status_is_running(pid_t pid);

// Zero where unknown.
uint64_t process_status_cpu_ns(pid_t pid);
uint64_t process_status_start_ns(pid_t pid); // On CLOCK_MONOTONIC.

// Its arguments, each ended by a NUL. Returns their size, which is zero where asking might block.
size_t process_status_command_line(pid_t pid, char *words, size_t room);

#endif
