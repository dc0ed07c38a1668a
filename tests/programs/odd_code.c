// Functions that are hard to list. What a CPU may lack is jumped over.
#include "burn.h"

#define FUNCTION(name, code)                                                                                 \
    long name(long rounds);                                                                                  \
    __asm__(".text; .intel_syntax noprefix; .type " #name ", @function; " #name ": .cfi_startproc;" code     \
            ".cfi_endproc; .size " #name ", . - " #name "; .att_syntax")

// clang-format off
FUNCTION(recent,
    "1: dec rdi; jne 1b; test rdi, rdi; je 2f;"
    "vpcmpeqb k0, ymm16, [rdi]; kmovd eax, k0; vpcmpltub k1{k2}, zmm17, [rdi + rdx*4 - 64];"
    "vpternlogd ymm18{k1}{z}, ymm17, dword ptr [rsi]{1to8}, 0xde; vfmadd231pd zmm5, zmm1, zmm6, {rn-sae};"
    "vaddph zmm3, zmm2, zmm1; tdpbssd tmm0, tmm1, tmm2;"
    "rep stosq; lock cmpxchg fs:[0x28], esi; and rsp, -16; cmovae eax, ecx;"
    "2: ret;");

// All of its data decodes as instructions. 0xd5 is a prefix of APX.
FUNCTION(with_data,
    "mov eax, [rip + 3f]; jmp 1f; .byte 0x48, 0x89, 0xc3, 0x50;"
    "1: dec rdi; jne 1b; test rdi, rdi; je 2f; .byte 0xd5, 0x48, 0x89, 0xc3; mov rax, rbx; nop;"
    "2: xor eax, eax; xor edx, edx; ret; nop; nop;"
    "3: .byte 0x31, 0xc0, 0x90, 0xc3;");

FUNCTION(after_table,
    "lea rax, [rip + 1f]; jmp rax; .byte 0, 0, 6, 0xb8;"
    "1: dec rdi; jne 1b; ret;");
// clang-format on

NOINLINE long choose(long rounds) {
    long sum = 0;
    while (rounds--) {
        switch (rounds % 7) {
        case 0: sum += 3; break;
        case 1: sum *= 5; break;
        case 2: sum ^= rounds; break;
        case 3: sum -= rounds; break;
        case 4: sum >>= 1; break;
        case 5: sum = ~sum; break;
        }
    }
    return sum;
}

int main(void) {
    long (*const functions[])(long) = {recent, with_data, after_table, choose};
    for (size_t index = 0; index < sizeof functions / sizeof *functions; index++)
        FOR_CPU_MS(60) functions[index](1000000);
    return 0;
}
