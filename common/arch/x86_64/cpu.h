// See common/arch/cpu.h.
#ifndef TICKPROF_COMMON_ARCH_X86_64_CPU_H
#define TICKPROF_COMMON_ARCH_X86_64_CPU_H

#define ARCH_NAME "x86_64"
#define ARCH_LOADER_PATH "/lib64/ld-linux-x86-64.so.2"
#define ARCH_MULTIARCH "x86_64-linux-gnu"
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
// mov %rsi, %r10; mov %rdi, %rdx; mov %rcx, %rsi; mov %rbx, %rdi; syscall
#define ARCH_GO_SITE "\x49\x89\xf2\x48\x89\xfa\x48\x89\xce\x48\x89\xdf\x0f\x05"

enum {
    ARCH_GO_SITE_START = 6,
    ARCH_GO_SITE_END = 12,
    ARCH_ELF_MACHINE = 62, // EM_X86_64
    ARCH_CACHE_LINE_BYTES = 64,
    ARCH_PAGE_BYTES = 4096,
    ARCH_RED_ZONE_BYTES = 128,
};

// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
enum {
    ARCH_REGISTER_RESULT = 0,
    ARCH_REGISTER_FP = 6,
    ARCH_REGISTER_SP = 7,
    ARCH_REGISTER_PC = 16,
    ARCH_REGISTER_COUNT = 17
};

#endif
