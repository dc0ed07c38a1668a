// The facts about the CPU that both the runner and the preload need. Each CPU defines:
//
//   ARCH_NAME             as `uname -m` prints it
//   ARCH_ELF_MACHINE      e_machine of its programs
//   ARCH_LOADER_PATH      glibc's dynamic loader
//   ARCH_MULTIARCH        the name of Debian's folders of libraries
//   ARCH_FIRST_GLIBC      the symbol version of glibc's oldest functions
//   ARCH_VDSO_CLOCK       the vDSO's name for clock_gettime
//   ARCH_PAGE_BYTES       the size of a page
//   ARCH_RED_ZONE_BYTES   how far below the stack pointer a function may keep data
//   ARCH_GO_SITE, ARCH_GO_SITE_START, ARCH_GO_SITE_END
//                         the code of Go's function for any system call, and the part of it that a hook
//                         replaces
//   ARCH_REGISTER_COUNT   the registers of a sample, which are in DWARF's order
//   ARCH_REGISTER_SP, ARCH_REGISTER_FP, ARCH_REGISTER_PC
//                         the indexes of the stack, frame and instruction pointers among them
//   ARCH_REGISTER_RESULT  and that of a system call's result
#ifndef TICKPROF_COMMON_ARCH_CPU_H
#define TICKPROF_COMMON_ARCH_CPU_H

#include "common/arch/select.h"

#include ARCH_HEADER(cpu)

#endif
