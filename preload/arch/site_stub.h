// The code of sites/patch.h. The instruction that begins a site becomes a jump to a trampoline, which runs
// the site's instructions and asks a function in C what to do.
#ifndef TICKPROF_ARCH_SITE_STUB_H
#define TICKPROF_ARCH_SITE_STUB_H

#include "common/bare/range.h"
#include "wire/placed.h"

struct site_call {
    union {
        long number;
        long result;
    };
    long arguments[6];
};

enum site_outcome {
    SITE_GO_ON,   // The program makes its call itself, as if nothing had happened.
    SITE_DONE,    // The call has been made, and has that result.
    SITE_OBSERVE, // The trampoline makes the call, and each thread that comes out of it calls `on_return`.
};

// It runs on the program's stack, beyond the red zone, and must keep off the vector registers unless the
// caller is Go.
typedef enum site_outcome site_handler(struct site_call *call);

// `calls` has a bit for each number that `on_call` hears of.
extern __attribute__((visibility("hidden"))) struct site_handlers {
    site_handler *on_call, *on_return;
    _Atomic uint64_t calls[WIRE_SYSCALL_WORDS];
} site_handlers;

// Makes a call that `calls` has a bit for, from code that shows its number: see arch/syscall_site.h.
__attribute__((visibility("hidden"))) long site_stub_call(long number, const long arguments[6]);

enum { SITE_JUMP_BYTES = 5, SITE_TRAMPOLINE_BYTES = 192 };

bool site_stub_reaches(uintptr_t site, uintptr_t trampoline);

// It begins with a copy of the site's code.
void site_stub_write_trampoline(uint8_t *trampoline, const struct wire_site *site);

// Trampolines that follow each other, once they can run. Not for two threads at once.
void site_stub_note_trampolines(struct range room);

// Trampolines are in no file, so a sample's registers that are in one get an address that the runner knows.
void site_stub_correct_registers(uint64_t *registers);

void site_stub_make_jump(uint8_t jump[SITE_JUMP_BYTES], uintptr_t site, uintptr_t trampoline);

// Replaces writable code so that no other thread runs a mixture. False, and no change, where that cannot be.
bool site_stub_replace(uintptr_t address, const uint8_t code[SITE_JUMP_BYTES], bool is_alone);

// The same for a site that gVisor has turned into a jump of its own, as it does once a call has been made
// there. Its system call comes back too. False for any other.
bool site_stub_replace_rewritten(const struct wire_site *site, const uint8_t code[SITE_JUMP_BYTES]);

#endif
