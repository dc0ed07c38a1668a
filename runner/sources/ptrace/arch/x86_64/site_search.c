#include "sources/ptrace/arch/site_search.h"

#include "arch/x86_64/decoded.h"
#include "base/memory.h"
#include "common/launch/site_calls.h"

#include <string.h>

enum { JUMP_BYTES = 5, SYSCALL_BYTES = 2, ANY_CALL = -1, NO_CALL = -2 };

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

struct step {
    uint64_t address;
    uint8_t size;
    ZydisMnemonic mnemonic;
    bool is_relative;     // It means something else at another address.
    ZydisRegister target; // The register that it sets, if that is its first operand.
    long number;          // What it loads there: the number of a call, ANY_CALL or NO_CALL.
};

// The instructions before a system call, which is steps[count]. Decoding that begins amid one finds its
// footing within a few.
struct run {
    struct step steps[SITE_SEARCH_CONTEXT + SYSCALL_BYTES];
    size_t count;
};

static long loaded_number(const struct decoded *decoded, const uint8_t *code) {
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const ZydisDecodedOperand *source = &decoded->operands[1];
    if (ENDS_IN(code, instruction->length, FROM_ARGUMENT) || ENDS_IN(code, instruction->length, FROM_STACK))
        return ANY_CALL;
    if (instruction->mnemonic != ZYDIS_MNEMONIC_MOV || source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return NO_CALL;
    long number = instruction->operand_width == 8 ? (uint8_t)source->imm.value.u : source->imm.value.s;
    return number > 0 ? number : NO_CALL;
}

static struct step step_of(const struct decoded *decoded, const uint8_t *code, uint64_t address) {
    bool sets = decoded->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    return (struct step){.address = address,
                         .size = decoded->instruction.length,
                         .mnemonic = decoded->instruction.mnemonic,
                         .is_relative = decoded->instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE,
                         .target = sets ? decoded_register(decoded, 0) : ZYDIS_REGISTER_NONE,
                         .number = loaded_number(decoded, code)};
}

// False unless the code ends in a system call. The run begins after the last bytes that are no instruction.
static bool decode(struct run *run, const uint8_t *code, size_t size, uint64_t address) {
    size_t count = 0;
    for (size_t at = 0; at < size;) {
        struct decoded decoded;
        if (decoded_read(&decoded, code + at, size - at)) {
            run->steps[count++] = step_of(&decoded, code + at, address + at);
            at += decoded.instruction.length;
        } else {
            count = 0;
            at++;
        }
    }
    run->count = count - 1;
    return count && run->steps[count - 1].mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

static bool is_plain(const struct step *step) {
    static const ZydisMnemonic kinds[] = {ZYDIS_MNEMONIC_MOV,    ZYDIS_MNEMONIC_MOVSXD, ZYDIS_MNEMONIC_MOVZX,
                                          ZYDIS_MNEMONIC_MOVUPS, ZYDIS_MNEMONIC_MOVAPS, ZYDIS_MNEMONIC_LEA,
                                          ZYDIS_MNEMONIC_XOR,    ZYDIS_MNEMONIC_AND,    ZYDIS_MNEMONIC_OR,
                                          ZYDIS_MNEMONIC_ADD,    ZYDIS_MNEMONIC_SUB,    ZYDIS_MNEMONIC_PUSH,
                                          ZYDIS_MNEMONIC_NOP};
    for (size_t index = 0; index < COUNT_OF(kinds); index++)
        if (step->mnemonic == kinds[index]) return true;
    return false;
}

// Goes back to the instruction that sets rax. Returns the number, and that instruction's index.
static long find_number(const struct run *run, size_t *index) {
    for (*index = run->count; (*index)-- > 0 && is_plain(&run->steps[*index]);) {
        const struct step *step = &run->steps[*index];
        if (step->target == ZYDIS_REGISTER_RAX || step->target == ZYDIS_REGISTER_EAX ||
            step->target == ZYDIS_REGISTER_AL)
            return step->number;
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
    const struct step *steps = run->steps;
    if (run->count < 2 || steps[run->count - 2].mnemonic != ZYDIS_MNEMONIC_HLT) return;
    for (size_t index = run->count; index-- > 0 && steps[index].mnemonic != ZYDIS_MNEMONIC_RET;) {
        const struct step *load = &steps[index];
        if (load->size != JUMP_BYTES || load->number != SYS_exit_group ||
            (load->target != ZYDIS_REGISTER_ESI && load->target != ZYDIS_REGISTER_EDX))
            continue;
        add(found, call, steps[run->count].address, load->address,
            (struct wire_site){.size = JUMP_BYTES, .number = SYS_exit_group});
        return;
    }
}

// The last instruction before `limit` that is long enough for the jump, and can run elsewhere with all that
// follow it; or NULL. A long nop is padding, which the call need not come after.
static const struct step *find_room(const struct run *run, const struct step *limit) {
    uint64_t end = run->steps[run->count].address;
    for (const struct step *step = limit; step > run->steps;) {
        step--;
        if (!is_plain(step) || step->is_relative || end - step->address > WIRE_MAX_SITE_CODE) break;
        if (step->size >= JUMP_BYTES) return step->mnemonic == ZYDIS_MNEMONIC_NOP ? NULL : step;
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
    const struct step *end = &run->steps[run->count], *room = find_room(run, end);
    if (!room || room < &run->steps[setter]) return;
    const struct step *earlier = (room->address + 1) % ARCH_CACHE_LINE_BYTES ? NULL : find_room(run, room);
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
    struct run run;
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
        }
    }
}
