// Where HotSpot's interpreter keeps things while it enters or leaves a method. Each CPU defines, as indexes
// of a sample's registers:
//
//   JAVA_REGISTER_METHOD      the method
//   JAVA_REGISTER_RETURN      the return address, on entry
//   JAVA_REGISTER_SENDER_SP   the caller's stack pointer on entry, and the return address on exit
//
// A word on a stack is taken for the pc of a signal frame if the 16 bits at JAVA_SIGNAL_MARK_OFFSET from it
// are JAVA_SIGNAL_MARK.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_REGISTERS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_REGISTERS_H

#include "common/arch/select.h"

#include ARCH_HEADER(registers)

#endif
