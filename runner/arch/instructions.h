// Recognises the few sequences of machine code that unwinding and naming depend on. Each CPU defines the
// sizes of the arrays below.
#ifndef TICKPROF_ARCH_INSTRUCTIONS_H
#define TICKPROF_ARCH_INSTRUCTIONS_H

#include "common/arch/select.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include ARCH_HEADER(instructions)

// Whether these bytes, which precede some address, end in a call.
bool instructions_end_in_call(const uint8_t code[ARCH_CALL_MAX_BYTES]);

// Whether a function that begins so is glibc's __start_context, to which a makecontext function returns.
bool instructions_begin_context_start(const uint8_t code[ARCH_CONTEXT_START_BYTES]);

// Whether this is the entry point of a musl program, or of musl's loader. It ends in its one call.
bool instructions_are_musl_entry(const uint8_t code[ARCH_MUSL_ENTRY_BYTES]);

// Whether this is the part of musl's __clone that only the new thread runs.
bool instructions_are_musl_thread_entry(const uint8_t code[ARCH_MUSL_THREAD_ENTRY_BYTES]);

// Whether this is the code that a signal handler returns to.
bool instructions_are_signal_return(const uint8_t code[ARCH_SIGNAL_RETURN_BYTES]);

// Whether these bytes may hold an instruction that reads the CPU's cycle counter. They are not decoded.
bool instructions_may_read_cycles(const uint8_t *code, size_t size);

// Whether these last bytes of a function, which ends at `end`, are a direct jump; and if so, where to.
// A function of at most ARCH_JUMP_FUNCTION_MAX_BYTES does nothing else.
bool instructions_find_jump_target(const uint8_t code[ARCH_JUMP_BYTES], uint64_t end, uint64_t *target);

struct plt_entry {
    enum {
        PLT_UNKNOWN,
        PLT_RESOLVER, // The first entry, which calls the loader.
        PLT_BY_SLOT,  // Jumps through the GOT slot at the address `target`.
        PLT_BY_INDEX, // In the lazy half of a split PLT. `target` is an index into .rela.plt.
    } kind;
    uint64_t target;
};

// The size of each entry in a PLT section that has these contents. At most ARCH_PLT_ENTRY_MAX_BYTES.
size_t instructions_plt_entry_size(const uint8_t *code, size_t size);

// `code` is the entry at `address`, padded with zeros.
struct plt_entry instructions_decode_plt_entry(const uint8_t code[ARCH_PLT_ENTRY_MAX_BYTES],
                                               uint64_t address);

#endif
