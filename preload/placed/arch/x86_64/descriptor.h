// See placed/arch/descriptor.h.
#ifndef TICKPROF_PLACED_ARCH_X86_64_DESCRIPTOR_H
#define TICKPROF_PLACED_ARCH_X86_64_DESCRIPTOR_H

#define DESCRIPTOR_TID_OFFSETS 0x2d0, 0x30, 0x38 // glibc, musl, and older musl.

#endif
