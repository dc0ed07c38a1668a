// Another process's memory, through /proc.
#ifndef TICKPROF_OS_PROC_MEM_H
#define TICKPROF_OS_PROC_MEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// False for a pid of zero, and where the process is gone or closed to us. A file's pages may stall.
bool proc_mem_read(int pid, uint64_t address, void *bytes, size_t size);

#endif
