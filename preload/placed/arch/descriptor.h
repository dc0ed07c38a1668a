// libc's descriptor of a thread, at which the thread pointer points. It starts with its own address.
#ifndef TICKPROF_PLACED_ARCH_DESCRIPTOR_H
#define TICKPROF_PLACED_ARCH_DESCRIPTOR_H

#include "common/arch/select.h"

// It defines DESCRIPTOR_TID_OFFSETS: where the libcs keep the thread's id in it.
#include ARCH_HEADER(descriptor)

#endif
