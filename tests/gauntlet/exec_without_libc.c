// Runs a program that names glibc's loader but needs no libc, and points its thread pointer at nothing: by
// itself, and through the loader as a command. It writes that program first.
// expect: after_work
#include "burn.h"

#include <elf.h>
#include <stddef.h>

#define LOADER "/lib64/ld-linux-x86-64.so.2"

WORK(after_work)

// arch_prctl(ARCH_SET_FS, 4096), a loop, and exit_group(3).
__asm__(".section .rodata\n"
        "code: mov $158, %eax; mov $0x1002, %edi; mov $4096, %esi; syscall\n"
        "mov $30000000, %ecx; 1: imul %eax, %eax; dec %ecx; jnz 1b\n"
        "mov $231, %eax; mov $3, %edi; syscall\n"
        ".skip 64 - (. - code)\n"
        ".text");
extern const char code[64];

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[5];
    Elf64_Dyn dynamic[3];
    Elf64_Sym no_symbol;
    char loader[sizeof LOADER], code[sizeof code];
};

#define AT(member) offsetof(struct program, member)
#define SEGMENT(type, member)                                                                                \
    { type, PF_R | PF_W, AT(member), AT(member), 0, sizeof program.member, sizeof program.member, 8 }

static void write_program(const char *path) {
    struct program program = {
        .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_entry = AT(code),
                   .e_phoff = AT(segments),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 5},
        .segments = {SEGMENT(PT_PHDR, segments),
                     SEGMENT(PT_INTERP, loader),
                     {PT_LOAD, PF_R | PF_W | PF_X, 0, 0, 0, sizeof program, sizeof program, 4096},
                     SEGMENT(PT_DYNAMIC, dynamic),
                     {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .dynamic = {{DT_STRTAB, {AT(no_symbol)}}, {DT_SYMTAB, {AT(no_symbol)}}},
        .loader = LOADER};
    memcpy(program.code, code, sizeof code);
    int descriptor = open(path, O_WRONLY | O_CREAT, 0700);
    CHECK(write(descriptor, &program, sizeof program) == sizeof program && close(descriptor) == 0);
}

int main(void) {
    write_program("bare");
    CHECK(system("./bare") == W_EXITCODE(3, 0));
    CHECK(system(LOADER " --inhibit-cache ./bare") == W_EXITCODE(3, 0));
    after_work(NULL);
    say("ok");
}
