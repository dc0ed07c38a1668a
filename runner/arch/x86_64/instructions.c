#include "arch/instructions.h"

#include <string.h>

enum {
    OPCODE_PUSH = 0x68,
    OPCODE_CALL = 0xe8,
    OPCODE_JUMP = 0xe9,
    OPCODE_INDIRECT = 0xff,
    PREFIX_BND = 0xf2,
    DIRECT_CALL_BYTES = 5,
    SHORT_PLT_ENTRY_BYTES = 8,
};

static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

static size_t skip_endbr64(const uint8_t *code) {
    return memcmp(code, endbr64, sizeof endbr64) == 0 ? sizeof endbr64 : 0;
}

static uint64_t read_displacement(const uint8_t *bytes) {
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return (uint64_t)(int64_t)value;
}

// The length of `call *operand`, from the two bytes after its opcode; zero for another instruction.
static size_t indirect_call_size(uint8_t modrm, uint8_t sib) {
    unsigned mode = modrm >> 6, operand = modrm & 7;
    if ((modrm >> 3 & 7) != 2) return 0;
    if (mode == 3) return 2;
    bool has_sib = operand == 4, has_no_base = mode == 0 && (has_sib ? sib & 7U : operand) == 5;
    return 2 + has_sib + (mode == 2 || has_no_base ? 4 : mode);
}

bool instructions_end_in_call(const uint8_t code[ARCH_CALL_MAX_BYTES]) {
    for (size_t size = 2; size <= ARCH_CALL_MAX_BYTES; size++) {
        const uint8_t *start = code + ARCH_CALL_MAX_BYTES - size;
        if (start[0] == OPCODE_INDIRECT && indirect_call_size(start[1], size > 2 ? start[2] : 0) == size)
            return true;
    }
    return code[ARCH_CALL_MAX_BYTES - DIRECT_CALL_BYTES] == OPCODE_CALL;
}

// libc is usually stripped, but nothing else begins with `mov %rbx, %rsp`.
bool instructions_begin_context_start(const uint8_t code[ARCH_CONTEXT_START_BYTES]) {
    static const uint8_t switch_stack[] = {0x48, 0x89, 0xdc};
    return memcmp(code + skip_endbr64(code), switch_stack, sizeof switch_stack) == 0;
}

bool instructions_are_musl_entry(const uint8_t code[ARCH_MUSL_ENTRY_BYTES]) {
    // xor %rbp, %rbp; mov %rsp, %rdi; lea _DYNAMIC(%rip), %rsi
    static const uint8_t head[] = {0x48, 0x31, 0xed, 0x48, 0x89, 0xe7, 0x48, 0x8d, 0x35};
    static const uint8_t tail[] = {0x48, 0x83, 0xe4, 0xf0, OPCODE_CALL}; // and $-16, %rsp; call
    return memcmp(code, head, sizeof head) == 0 &&
           memcmp(code + sizeof head + sizeof(int32_t), tail, sizeof tail) == 0;
}

bool instructions_are_musl_thread_entry(const uint8_t code[ARCH_MUSL_THREAD_ENTRY_BYTES]) {
    static const uint8_t entry[ARCH_MUSL_THREAD_ENTRY_BYTES] = {
        0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1,                   // xor %ebp, %ebp; pop %rdi; call *%r9
        0x89, 0xc7, 0x31, 0xc0, 0xb0, 0x3c, 0x0f, 0x05, 0xf4, // The system call exit, with its result; hlt
    };
    return memcmp(code, entry, sizeof entry) == 0;
}

bool instructions_are_signal_return(const uint8_t code[ARCH_SIGNAL_RETURN_BYTES]) {
    // mov $SYS_rt_sigreturn, %rax; syscall
    static const uint8_t signal_return[ARCH_SIGNAL_RETURN_BYTES] = {0x48, 0xc7, 0xc0, 15,  0,
                                                                    0,    0,    0x0f, 0x05};
    return memcmp(code, signal_return, sizeof signal_return) == 0;
}

bool instructions_may_read_cycles(const uint8_t *code, size_t size) {
    static const uint8_t rdtsc[] = {0x0f, 0x31}, rdtscp[] = {0x0f, 0x01, 0xf9};
    return memmem(code, size, rdtsc, sizeof rdtsc) || memmem(code, size, rdtscp, sizeof rdtscp);
}

bool instructions_find_jump_target(const uint8_t code[ARCH_JUMP_BYTES], uint64_t end, uint64_t *target) {
    *target = end + read_displacement(code + 1);
    return code[0] == OPCODE_JUMP;
}

// Linkers often leave the size unstated. A short entry is a jump and two bytes of padding.
size_t instructions_plt_entry_size(const uint8_t *code, size_t size) {
    static const uint8_t no_op[] = {0x66, 0x90}, traps[] = {0xcc, 0xcc};
    if (size < SHORT_PLT_ENTRY_BYTES || code[0] == endbr64[0]) return ARCH_PLT_ENTRY_MAX_BYTES;
    const uint8_t *padding = code + SHORT_PLT_ENTRY_BYTES - sizeof no_op;
    bool is_short = memcmp(padding, no_op, sizeof no_op) == 0 || memcmp(padding, traps, sizeof traps) == 0;
    return is_short ? SHORT_PLT_ENTRY_BYTES : ARCH_PLT_ENTRY_MAX_BYTES;
}

struct plt_entry instructions_decode_plt_entry(const uint8_t code[ARCH_PLT_ENTRY_MAX_BYTES],
                                               uint64_t address) {
    static const uint8_t jump_through_slot[] = {0xff, 0x25}, push_slot[] = {0xff, 0x35};
    static const uint8_t load_r11d[] = {0x41, 0xbb},
                         push_r11[] = {0x41, 0x53}; // mold passes the index there.
    size_t at = skip_endbr64(code);
    if (memcmp(code + at, push_slot, sizeof push_slot) == 0 ||
        memcmp(code + at, push_r11, sizeof push_r11) == 0)
        return (struct plt_entry){.kind = PLT_RESOLVER};
    if (code[at] == OPCODE_PUSH) return (struct plt_entry){PLT_BY_INDEX, read_displacement(code + at + 1)};
    if (memcmp(code + at, load_r11d, sizeof load_r11d) == 0)
        at += sizeof load_r11d + sizeof(int32_t);
    else if (code[at] == PREFIX_BND)
        at++;
    if (memcmp(code + at, jump_through_slot, sizeof jump_through_slot) != 0)
        return (struct plt_entry){.kind = PLT_UNKNOWN};
    at += sizeof jump_through_slot;
    return (struct plt_entry){PLT_BY_SLOT, address + at + sizeof(int32_t) + read_displacement(code + at)};
}
