// What a stub needs to clean up when a cancellation or an exception passes through it.
#ifndef TICKPROF_ARCH_UNWINDING_H
#define TICKPROF_ARCH_UNWINDING_H

#include <unwind.h>

// A stub's unwind data names a variable of this type, which must be set before the stub first runs.
typedef _Unwind_Reason_Code (*_Atomic stub_personality)(int version, _Unwind_Action phase);

#endif
