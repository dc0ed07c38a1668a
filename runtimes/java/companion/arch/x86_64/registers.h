// See ../registers.h.
#ifndef TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_X86_64_REGISTERS_H
#define TICKPROF_RUNTIMES_JAVA_COMPANION_ARCH_X86_64_REGISTERS_H

#include <ucontext.h>

enum {
    JAVA_REGISTER_RETURN = 0,     // rax
    JAVA_REGISTER_METHOD = 3,     // rbx
    JAVA_REGISTER_SENDER_SP = 13, // r13

    JAVA_SIGNAL_MARK_OFFSET = (REG_CSGSFS - REG_RIP) * sizeof(greg_t),
    JAVA_SIGNAL_MARK = 0x33, // The code segment of user space.
};

#endif
