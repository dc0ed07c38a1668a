// The name that the kernel keeps for each thread.
#ifndef TICKPROF_COMMON_BARE_KERNEL_NAME_H
#define TICKPROF_COMMON_BARE_KERNEL_NAME_H

enum { KERNEL_NAME_LENGTH = 15 }; // At most, without its zero. A longer one is cut.

#endif
