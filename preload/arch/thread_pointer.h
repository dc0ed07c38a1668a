// The register that leads to a thread's TLS.
#ifndef TICKPROF_ARCH_THREAD_POINTER_H
#define TICKPROF_ARCH_THREAD_POINTER_H

#include "common/arch/select.h"

#include <stdbool.h>
#include <stdint.h>

// Whether thread_pointer_read can do without a system call on this machine.
static inline bool thread_pointer_is_directly_readable(void);

// Whatever the program has put there, which need not be an address. Pass the result of the function above.
static inline uintptr_t thread_pointer_read(bool is_directly_readable);

// The address of libc's descriptor of the calling thread: what pthread_self returns.
static inline uintptr_t thread_pointer_descriptor(void);

// It also defines THREAD_POINTER_POINTS_AT_ITSELF: whether libc keeps a copy of it in the word that it points
// at.
#include ARCH_HEADER(thread_pointer)

#endif
