#include "sources/ptrace/arch/site_search.h"

#include "base/memory.h"
#include "common/launch/site_calls.h"

#include <capstone/capstone.h>
#include <string.h>

enum { JUMP_BYTES = 5, SYSCALL_BYTES = 2, CACHE_LINE = 64, ANY_CALL = -1, NO_CALL = -2 };

#define ENDS_IN(code, end, text)                                                                             \
    ((end) >= sizeof(text) - 1 && memcmp((code) + (end) - (sizeof(text) - 1), text, sizeof(text) - 1) == 0)
#define HOLDS(code, size, text) (memmem(code, size, text, sizeof(text) - 1) != NULL)

// How a function that makes any call gets the number: from its first argument, and in older Go from the
// stack.
#define FROM_ARGUMENT "\x48\x89\xf8"               // mov %rdi, %rax
#define FROM_STACK "\x48\x8b\x44\x24\x08"          // mov 8(%rsp), %rax
#define CLONE_OF_MUSL "\xb0\x38"                   // mov $SYS_clone, %al
#define CANCELLABLE "\x4c\x89\x5c\x24\x08\x0f\x05" // mov %r11, 8(%rsp); syscall

static const long wanted_calls[] = {SITE_CALLS};

static bool is_wanted(long number) {
    for (size_t index = 0; index < COUNT_OF(wanted_calls); index++)
        if (wanted_calls[index] == number) return true;
    return number == ANY_CALL;
}

// Decoding is slow, and most calls are of no interest.
static bool may_be_wanted(const uint8_t *code, size_t size) {
    for (size_t at = 0; at + JUMP_BYTES <= size; at++) {
        uint32_t number;
        memcpy(&number, code + at + 1, sizeof number);
        bool loads = (code[at] & 0xf8) == 0xb8 || code[at] == 0xc0;
        if (loads && is_wanted(number)) return true;
    }
    return HOLDS(code, size, FROM_ARGUMENT) || HOLDS(code, size, FROM_STACK) ||
           HOLDS(code, size, CLONE_OF_MUSL);
}

// The instructions before a system call. Decoding that begins amid one finds its footing within a few.
struct run {
    csh capstone;
    cs_insn *instructions;
    size_t count, decoded;
};

static bool decode(struct run *run, const uint8_t *code, size_t size, uint64_t address) {
    for (size_t skipped = 0; skipped < size;) {
        run->decoded = cs_disasm(run->capstone, code + skipped, size - skipped, address + skipped, 0,
                                 &run->instructions);
        if (!run->decoded) {
            skipped++;
            continue;
        }
        const cs_insn *last = &run->instructions[run->count = run->decoded - 1];
        skipped = last->address + last->size - address;
        if (skipped == size && last->id == X86_INS_SYSCALL) return true;
        cs_free(run->instructions, run->decoded);
    }
    return false;
}

static bool is_plain(const cs_insn *instruction) {
    static const x86_insn kinds[] = {X86_INS_MOV,    X86_INS_MOVABS, X86_INS_MOVSXD, X86_INS_MOVZX,
                                     X86_INS_MOVUPS, X86_INS_MOVAPS, X86_INS_LEA,    X86_INS_XOR,
                                     X86_INS_AND,    X86_INS_OR,     X86_INS_ADD,    X86_INS_SUB,
                                     X86_INS_PUSH,   X86_INS_NOP};
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        if (instruction->id == kinds[index]) return true;
    return false;
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static long loaded_number(const cs_insn *instruction) {
    const char *value = strchr(instruction->op_str, ',');
    char *end;
    long number = instruction->id == X86_INS_MOV && value ? strtol(value + 1, &end, 0) : 0;
    return number > 0 && !*end ? number : NO_CALL;
}

// Goes back to the instruction that sets rax. Returns the number, and that instruction's index.
static long find_number(const struct run *run, size_t *index) {
    for (*index = run->count; (*index)-- > 0 && is_plain(&run->instructions[*index]);) {
        const cs_insn *instruction = &run->instructions[*index];
        const char *operands = instruction->op_str;
        if (!starts_with(operands, "rax,") && !starts_with(operands, "eax,") && !starts_with(operands, "al,"))
            continue;
        bool is_any = ENDS_IN(instruction->bytes, instruction->size, FROM_ARGUMENT) ||
                      ENDS_IN(instruction->bytes, instruction->size, FROM_STACK);
        return is_any ? ANY_CALL : loaded_number(instruction);
    }
    return NO_CALL;
}

static void add(struct found_sites *found, const uint8_t *call, uint64_t call_address, uint64_t start,
                struct wire_site site) {
    site.address = start;
    memcpy(site.code, call - (call_address - start), site.size);
    VECTOR_PUSH(&found->sites, site);
}

// glibc's _exit keeps the number in another register, and jumps into a loop with no room for a hook.
static void add_exit_of_glibc(const struct run *run, const uint8_t *call, struct found_sites *found) {
    const cs_insn *instructions = run->instructions;
    if (run->count < 2 || instructions[run->count - 2].id != X86_INS_HLT) return;
    for (size_t index = run->count; index-- > 0 && instructions[index].id != X86_INS_RET;) {
        const cs_insn *load = &instructions[index];
        if (load->size != JUMP_BYTES || loaded_number(load) != SYS_exit_group ||
            !(starts_with(load->op_str, "esi,") || starts_with(load->op_str, "edx,")))
            continue;
        add(found, call, instructions[run->count].address, load->address,
            (struct wire_site){.size = JUMP_BYTES, .number = SYS_exit_group});
        return;
    }
}

// The last instruction before `limit` that is long enough for the jump, and can run elsewhere with all that
// follow it; or NULL. A long nop is padding, which the call need not come after.
static const cs_insn *find_room(const struct run *run, const cs_insn *limit) {
    uint64_t end = run->instructions[run->count].address;
    for (const cs_insn *instruction = limit; instruction > run->instructions;) {
        instruction--;
        if (!is_plain(instruction) || strstr(instruction->op_str, "rip") ||
            end - instruction->address > WIRE_MAX_SITE_CODE)
            break;
        if (instruction->size >= JUMP_BYTES) return instruction->id == X86_INS_NOP ? NULL : instruction;
    }
    return NULL;
}

// Code that jumps to a later instruction than the one that is replaced is not hooked. One that begins in the
// last byte of a cache line cannot be replaced while other threads run, so an earlier one serves then.
static void add_site(const struct run *run, const uint8_t *call, struct found_sites *found) {
    size_t setter;
    long number = find_number(run, &setter);
    if (!is_wanted(number)) {
        add_exit_of_glibc(run, call, found);
        return;
    }
    const cs_insn *end = &run->instructions[run->count], *room = find_room(run, end);
    if (!room || room < &run->instructions[setter]) return;
    const cs_insn *earlier = (room->address + 1) % CACHE_LINE ? NULL : find_room(run, room);
    uint64_t start = (earlier ? earlier : room)->address;
    add(found, call, end->address, start,
        (struct wire_site){.size = (uint16_t)(end->address - start),
                           .later = (uint16_t)(room->address - start),
                           .is_for_signals = number == SYS_rt_sigaction || number == SYS_sigaltstack ||
                                             number == ANY_CALL});
    found->has_action_site |= number == SYS_rt_sigaction;
}

static const uint8_t *find_call(const uint8_t *from, const uint8_t *end) {
    for (; from + 1 < end && (from = memchr(from + 1, 0x05, (size_t)(end - from - 1)));)
        if (from[-1] == 0x0f) return from - 1;
    return NULL;
}

void site_search(const uint8_t *code, size_t size, size_t first, uint64_t address,
                 struct found_sites *found) {
    struct run run = {0};
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &run.capstone) != CS_ERR_OK) return;
    for (const uint8_t *call = code + first; (call = find_call(call, code + size)); call += SYSCALL_BYTES) {
        size_t offset = (size_t)(call - code),
               before = offset < SITE_SEARCH_CONTEXT ? offset : SITE_SEARCH_CONTEXT;
        if (ENDS_IN(code, offset + SYSCALL_BYTES, ARCH_GO_SITE)) {
            const uint16_t part = ARCH_GO_SITE_END - ARCH_GO_SITE_START;
            add(found, call, address + offset, address + offset - part,
                (struct wire_site){.size = part, .is_two_part = true});
            found->has_go = true;
        } else if (ENDS_IN(code, offset + SYSCALL_BYTES, CANCELLABLE)) {
            found->hides_numbers = true;
        } else if (may_be_wanted(call - before, before) &&
                   decode(&run, call - before, before + SYSCALL_BYTES, address + offset - before)) {
            add_site(&run, call, found);
            cs_free(run.instructions, run.decoded);
        }
    }
    cs_close(&run.capstone);
}
