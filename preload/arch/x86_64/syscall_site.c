#include "arch/syscall_site.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

enum { SYSCALL_SIZE = 2, MAX_DISTANCE = 48, MAX_NUMBER = 1023 };

static const uint8_t argument_registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};

// No values of the flags.
#define DISGUISE 0x646573696767
#define REWOUND 0x646e756f776572

static uint32_t word_at(const uint8_t *code) {
    uint32_t word = 0;
    bytes_copy(&word, code, sizeof word);
    return word;
}

static bool is_syscall(const uint8_t *code) { return code[0] == 0x0f && code[1] == 0x05; }

// gVisor turns `mov $NUMBER, %eax; syscall` into a jump through a table, to code that loads the return
// address and soon after the number. Returns that, or -1.
static long number_of_rewritten_call(uintptr_t pc) {
    enum { JUMP_SIZE = 7, JUMP = 0x2524ff, CODE_SIZE = 72 };
    const uint8_t *jump = (const uint8_t *)pc - JUMP_SIZE;
    if (!sys_is_readable(pc - JUMP_SIZE, JUMP_SIZE) || (word_at(jump) & 0xffffff) != JUMP) return -1;
    uintptr_t slot = word_at(jump + 3);
    if (!sys_is_readable(slot, sizeof slot + CODE_SIZE)) return -1;
    const uint8_t *code = (const uint8_t *)slot + sizeof slot, *end = code + CODE_SIZE - sizeof pc;
    while (code < end && (word_at(code) != (uint32_t)pc || word_at(code + 4) != pc >> 32)) code++;
    for (code += sizeof pc; code < end; code++)
        if (*code == 0xb8 && word_at(code + 1) <= MAX_NUMBER) return word_at(code + 1);
    return -1;
}

// The instruction leaves its return address in rcx and the flags in r11.
bool syscall_site_is_return(const ucontext_t *context, bool may_be_rewritten) {
    const greg_t *registers = context->uc_mcontext.gregs;
    if (registers[REG_RCX] == registers[REG_RIP] && registers[REG_R11] == registers[REG_EFL]) return true;
    return may_be_rewritten && registers[REG_RAX] == -EINTR && syscall_site_is_rewritten_return(context);
}

bool syscall_site_is_rewritten_return(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    return registers[REG_R11] != DISGUISE && number_of_rewritten_call((uintptr_t)registers[REG_RIP]) >= 0;
}

void syscall_site_disguise(ucontext_t *context) { context->uc_mcontext.gregs[REG_R11] = DISGUISE; }

struct call syscall_site_read(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    struct call call = {.result = registers[REG_RAX],
                        .pc = (uintptr_t)registers[REG_RIP],
                        .stack_pointer = (uintptr_t)registers[REG_RSP]};
    for (size_t index = 0; index < COUNT_OF(call.arguments); index++)
        call.arguments[index] = registers[argument_registers[index]];
    return call;
}

void syscall_site_mark_rewound(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    if ((uintptr_t)registers[REG_RCX] == pc + SYSCALL_SIZE && registers[REG_R11] == registers[REG_EFL] &&
        sys_is_readable(pc, SYSCALL_SIZE) && is_syscall((const uint8_t *)pc))
        registers[REG_R11] = REWOUND;
}

long syscall_site_read_rewound(const ucontext_t *context, struct call *call) {
    const greg_t *registers = context->uc_mcontext.gregs;
    if (registers[REG_R11] != REWOUND || registers[REG_RCX] != registers[REG_RIP] + SYSCALL_SIZE) return -1;
    *call = syscall_site_read(context);
    call->pc += SYSCALL_SIZE;
    return registers[REG_RAX];
}

void syscall_site_write(ucontext_t *context, const struct call *call) {
    greg_t *registers = context->uc_mcontext.gregs;
    for (size_t index = 0; index < COUNT_OF(call->arguments); index++)
        registers[argument_registers[index]] = call->arguments[index];
    registers[REG_RAX] = call->result;
    registers[REG_RSP] = (greg_t)call->stack_pointer;
    registers[REG_RIP] = registers[REG_RCX] = (greg_t)call->pc;
    registers[REG_R11] = registers[REG_EFL];
}

void syscall_site_divert(ucontext_t *context, const struct call *call, long number, const void *stub,
                         const void *record) {
    syscall_site_write(context, call);
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)stub;
    context->uc_mcontext.gregs[REG_R11] = (greg_t)record;
}

void syscall_site_rewind(ucontext_t *context, long number) {
    context->uc_mcontext.gregs[REG_RAX] = number;
    context->uc_mcontext.gregs[REG_RIP] -= SYSCALL_SIZE;
}

// Of a ModRM byte, with the index and displacement that it calls for.
static size_t operand_size(const uint8_t *code) {
    unsigned mode = code[0] >> 6, base = code[0] & 7;
    if (mode == 3) return 1;
    bool has_index = base == 4;
    if (has_index) base = code[1] & 7;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

// The size of an instruction of the kinds that set up arguments. Zero for any other, and for one that may
// write rax.
static size_t setup_size(const uint8_t *code) {
    unsigned rex = (*code & 0xf0) == 0x40 ? *code++ : 0;
    size_t head = rex ? 2 : 1;
    if (*code >= 0xb8 && *code <= 0xbf) return *code == 0xb8 && !(rex & 1) ? 0 : head + (rex & 8 ? 8 : 4);
    bool register_is_rax = (code[1] >> 3 & 7) == 0 && !(rex & 4),
         operand_is_rax = (code[1] & 0xc7) == 0xc0 && !(rex & 1);
    switch (*code) {
    case 0x63:                                                                // movslq
    case 0x8b:                                                                // mov
    case 0x8d: return register_is_rax ? 0 : head + operand_size(code + 1);    // lea
    case 0x31:                                                                // xor
    case 0x89: return operand_is_rax ? 0 : head + operand_size(code + 1);     // mov
    case 0xc7: return operand_is_rax ? 0 : head + operand_size(code + 1) + 4; // mov of a constant
    default: return 0;
    }
}

static bool only_sets_up(const uint8_t *code, const uint8_t *end) {
    for (size_t size; code < end && (size = setup_size(code));) code += size;
    return code == end;
}

static long number_before(const uint8_t *instruction, size_t room) {
    for (const uint8_t *load = instruction - 2; load > instruction - room; load--) {
        bool has_prefix =
            (load[-1] & 0xf1) == 0x41 || (load[-1] & 0xf4) == 0x44; // It names another register.
        if (load[0] == 0x31 && load[1] == 0xc0 && only_sets_up(load + 2, instruction))
            return has_prefix ? -1 : 0; // xor %eax, %eax
        if (instruction - load >= 5 && load[0] == 0xb8 && word_at(load + 1) <= MAX_NUMBER &&
            only_sets_up(load + 5, instruction) && !has_prefix)
            return word_at(load + 1); // mov $NUMBER, %eax
    }
    return -1;
}

long syscall_site_number(uintptr_t pc) {
    const size_t lookahead = 2; // Of setup_size.
    if (!sys_is_readable(pc - SYSCALL_SIZE - MAX_DISTANCE, MAX_DISTANCE + SYSCALL_SIZE + lookahead))
        return -1;
    const uint8_t *instruction = (const uint8_t *)pc - SYSCALL_SIZE;
    return is_syscall(instruction) ? number_before(instruction, MAX_DISTANCE) : number_of_rewritten_call(pc);
}
