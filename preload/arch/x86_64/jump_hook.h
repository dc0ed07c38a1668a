// See arch/jump_hook.h.
#ifndef TICKPROF_ARCH_X86_64_JUMP_HOOK_H
#define TICKPROF_ARCH_X86_64_JUMP_HOOK_H

// clang-format off
#define JUMP_HOOK(name)                                                        \
    __asm__(".pushsection .text\n"                                             \
            ".globl jump_" #name "\n"                                          \
            ".hidden jump_" #name "\n"                                         \
            ".type jump_" #name ", @function\n"                                \
            "jump_" #name ":\n"                                                \
            ".cfi_startproc\n"                                                 \
            ".irp saved, rax, rdi, rsi, rdx, rcx, r8, r9\n"                    \
            "    push %\\saved\n"                                              \
            "    .cfi_adjust_cfa_offset 8\n"                                   \
            ".endr\n"                                                          \
            "mov 56(%rsp), %r9\n"                                              \
            "call choose_" #name "\n"                                          \
            "mov %rax, %r11\n"                                                 \
            ".irp saved, r9, r8, rcx, rdx, rsi, rdi, rax\n"                    \
            "    pop %\\saved\n"                                               \
            "    .cfi_adjust_cfa_offset -8\n"                                  \
            ".endr\n"                                                          \
            "jmp *%r11\n"                                                      \
            ".cfi_endproc\n"                                                   \
            ".size jump_" #name ", . - jump_" #name "\n"                       \
            ".popsection")
// clang-format on

#endif
