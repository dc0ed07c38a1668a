// See common/arch/cpu.h.
#ifndef TICKPROF_COMMON_ARCH_X86_64_CPU_H
#define TICKPROF_COMMON_ARCH_X86_64_CPU_H

#define ARCH_NAME "x86_64"
#define ARCH_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"
#define ARCH_MULTIARCH "x86_64-linux-gnu"
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"

enum {
    ARCH_ELF_MACHINE = 62, // EM_X86_64
    ARCH_PAGE_BYTES = 4096,
    ARCH_RED_ZONE_BYTES = 128,
};

// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
enum { ARCH_REGISTER_FP = 6, ARCH_REGISTER_SP = 7, ARCH_REGISTER_PC = 16, ARCH_REGISTER_COUNT = 17 };

#endif
