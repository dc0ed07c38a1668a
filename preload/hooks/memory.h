// Code that the program maps by itself, and memory that it takes away, which may be part of a stack.
#ifndef TICKPROF_HOOKS_MEMORY_H
#define TICKPROF_HOOKS_MEMORY_H

// For mmap, munmap, mremap, mprotect, pkey_mprotect and madvise.
long hooks_memory_syscall(long number, long a, long b, long c, long d, long e, long f);

#endif
