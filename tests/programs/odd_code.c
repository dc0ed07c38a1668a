// Functions that are hard to list, of which it runs the one that is named. What a CPU may lack is jumped
// over.
#include "burn.h"

#include <string.h>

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

#define RUN_IF_NAMED(function)                                                                               \
    if (strcmp(arguments[1], #function) == 0) FOR_CPU_MS(80) function(1000000)

int main(int count, char **arguments) {
    CHECK(count == 2);
    RUN_IF_NAMED(recent);
    RUN_IF_NAMED(with_data);
    RUN_IF_NAMED(after_table);
    RUN_IF_NAMED(choose);
    return 0;
}
