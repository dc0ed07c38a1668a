#include "os/proc_mem.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// Unlike process_vm_readv, this does not wait for a program that serves its own page faults.
bool proc_mem_read(int pid, uint64_t address, void *bytes, size_t size) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int memory = pid ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (memory < 0) return false;
    bool is_read = pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
    close(memory);
    return is_read;
}
