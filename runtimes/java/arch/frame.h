// The slots of HotSpot's interpreter frame, in bytes from its frame pointer. Each CPU defines
// JAVA_FRAME_RETURN, JAVA_FRAME_SENDER_SP, JAVA_FRAME_METHOD and JAVA_FRAME_BYTECODE.
#ifndef TICKPROF_RUNTIMES_JAVA_ARCH_FRAME_H
#define TICKPROF_RUNTIMES_JAVA_ARCH_FRAME_H

#include "common/arch/select.h"

#include ARCH_HEADER(frame)

#endif
