// See ../frame.h.
#ifndef TICKPROF_RUNTIMES_JAVA_ARCH_X86_64_FRAME_H
#define TICKPROF_RUNTIMES_JAVA_ARCH_X86_64_FRAME_H

enum {
    JAVA_FRAME_RETURN = 8,
    JAVA_FRAME_SENDER_SP = -8,
    JAVA_FRAME_METHOD = -24,
    JAVA_FRAME_BYTECODE = -64,
    JAVA_8_FRAME_BYTECODE = -56,
    JAVA_FROZEN_LINK_WORDS = 2, // A frame pointer and a return address.
};

#endif
