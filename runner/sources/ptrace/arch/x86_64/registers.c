#include "sources/ptrace/arch/registers.h"

#include <asm/prctl.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>

enum { CODE_SEGMENT_64 = 0x33, CLOSE_32 = 6, SYSCALL_SIZE = 2 };
enum { FLAG_TRAP = 1 << 8, FLAG_DIRECTION = 1 << 10, FLAG_ALIGNMENT_CHECK = 1 << 18 };

bool registers_read(pid_t tid, thread_registers *registers) {
    return ptrace(PTRACE_GETREGS, tid, NULL, registers) == 0;
}

bool registers_write(pid_t tid, const thread_registers *registers) {
    return ptrace(PTRACE_SETREGS, tid, NULL, registers) == 0;
}

bool registers_are_64_bit(const thread_registers *registers) { return registers->cs == CODE_SEGMENT_64; }

uint64_t registers_pc(const thread_registers *registers) { return registers->rip; }

uint64_t registers_stack_pointer(const thread_registers *registers) { return registers->rsp; }

void registers_set_pc(thread_registers *registers, uint64_t pc) { registers->rip = pc; }

long registers_call(const thread_registers *registers) {
    return (int32_t)registers->orig_rax < 0 ? -1 : (int32_t)registers->orig_rax;
}

long registers_call_argument(const thread_registers *registers, int index) {
    const thread_registers *r = registers;
    return (long)(const uint64_t[]){r->rdi, r->rsi, r->rdx, r->r10, r->r8, r->r9}[index];
}

long registers_call_result(const thread_registers *registers) {
    return registers_are_64_bit(registers) ? (long)registers->rax : (int32_t)registers->rax;
}

bool registers_have_set_thread_pointer(const thread_registers *registers) {
    return registers_call(registers) == SYS_arch_prctl && registers->rdi == ARCH_SET_FS &&
           registers->rax == 0;
}

// close has done its work in any case.
void registers_undo_interruption(thread_registers *registers) {
    long call = registers_call(registers);
    if (call >= 0 && registers_call_result(registers) == -EINTR &&
        call != (registers_are_64_bit(registers) ? SYS_close : CLOSE_32))
        registers->rax = (uint64_t)WIRE_RESTART_UNLESS_HANDLED;
}

thread_registers registers_for_going_on(thread_registers registers) {
    long result = registers_call_result(&registers);
    if (registers_call(&registers) >= 0 && wire_result_asks_for_restart(result)) {
        registers.rax = result == WIRE_RESTART_BY_BLOCK ? SYS_restart_syscall : registers.orig_rax;
        registers.rip -= SYSCALL_SIZE;
    }
    registers.orig_rax = UINT64_MAX;
    return registers;
}

thread_registers registers_for_call(thread_registers registers, uint64_t pc, long number,
                                    const long arguments[6]) {
    unsigned long long *const places[] = {&registers.rdi, &registers.rsi, &registers.rdx,
                                          &registers.r10, &registers.r8,  &registers.r9};
    for (size_t index = 0; index < 6; index++) *places[index] = (uint64_t)arguments[index];
    registers.rip = pc;
    registers.rax = (uint64_t)number;
    registers.orig_rax = UINT64_MAX;
    return registers;
}

thread_registers registers_for_visit(thread_registers registers, uint64_t pc) {
    registers.rip = pc;
    registers.orig_rax = UINT64_MAX;
    registers.eflags &= ~(uint64_t)(FLAG_TRAP | FLAG_DIRECTION | FLAG_ALIGNMENT_CHECK);
    return registers;
}

// By its index in a sample.
static unsigned long long *register_at(thread_registers *r, size_t number) {
    unsigned long long *const ordered[ARCH_REGISTER_COUNT] = {
        &r->rax, &r->rdx, &r->rcx, &r->rbx, &r->rsi, &r->rdi, &r->rbp, &r->rsp, &r->r8,
        &r->r9,  &r->r10, &r->r11, &r->r12, &r->r13, &r->r14, &r->r15, &r->rip};
    return ordered[number];
}

void registers_describe(const thread_registers *registers, struct wire_visit *visit) {
    thread_registers copy = *registers;
    for (size_t number = 0; number < ARCH_REGISTER_COUNT; number++)
        visit->registers[number] = *register_at(&copy, number);
    visit->flags = registers->eflags;
    visit->call = registers_call(registers);
}

thread_registers registers_after_visit(thread_registers registers, const struct wire_visit *visit) {
    for (size_t number = 0; number < ARCH_REGISTER_COUNT; number++)
        *register_at(&registers, number) = visit->registers[number];
    registers.orig_rax = UINT64_MAX;
    return registers;
}

// No instruction changes the flags.
struct __attribute__((packed)) lifeline {
    uint8_t call[SYSCALL_SIZE];
    struct __attribute__((packed)) load { // movabs $value, %register
        uint8_t prefix, opcode;
        uint64_t value;
    } number, how, old, size;
    struct __attribute__((packed)) relative {
        uint8_t opcode[3];
        int32_t distance;
    } mask_address;
    uint8_t set_mask[SYSCALL_SIZE];
    struct load restores[9];
    struct relative jump;
    uint64_t pc, mask;
};

_Static_assert(sizeof(struct lifeline) <= REGISTERS_LIFELINE_BYTES, "it must fit");

enum encoded_register { RAX, RCX, RDX, RSI = 6, RDI, R8, R9, R10, R11 };

static struct load load(enum encoded_register target, uint64_t value) {
    return (struct load){(uint8_t)(0x48 | target >> 3), (uint8_t)(0xb8 | (target & 7)), value};
}

void registers_make_lifeline(uint8_t code[REGISTERS_LIFELINE_BYTES], const thread_registers *going_on,
                             int how, uint64_t mask) {
    const thread_registers *r = going_on;
    struct lifeline lifeline = {
        .call = {0x0f, 0x05},
        .number = load(RAX, SYS_rt_sigprocmask),
        .how = load(RDI, (uint64_t)how),
        .old = load(RDX, 0),
        .size = load(R10, sizeof mask),
        .mask_address = {{0x48, 0x8d, 0x35}, // lea distance(%rip), %rsi
                         offsetof(struct lifeline, mask) - offsetof(struct lifeline, set_mask)},
        .set_mask = {0x0f, 0x05},
        .restores = {load(RAX, r->rax), load(RCX, r->rcx), load(RDX, r->rdx), load(RSI, r->rsi),
                     load(RDI, r->rdi), load(R8, r->r8), load(R9, r->r9), load(R10, r->r10),
                     load(R11, r->r11)},
        .jump = {{0x48, 0xff, 0x25}, 0}, // jmp *distance(%rip)
        .pc = r->rip,
        .mask = mask};
    memset(code, 0, REGISTERS_LIFELINE_BYTES);
    memcpy(code, &lifeline, sizeof lifeline);
}
