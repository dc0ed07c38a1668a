// How to get from one address in an image to its caller: a row of the unwind tables, compiled once.
//
// A rule is plain if it finds everything by adding an offset to a register or to the CFA (DWARF's canonical
// frame address: the stack pointer before the call). Nearly all are, and those are applied here, for speed.
// The others have DWARF expressions, as in PLTs, signal frames and realigned stacks, and go to libunwind.
#ifndef TICKPROF_CODE_UNWIND_RULE_H
#define TICKPROF_CODE_UNWIND_RULE_H

#include "code/unwind/libunwind_step.h"
#include "code/unwind/machine.h"

enum rule_kind {
    RULE_NONE,      // No unwind data. A guess may skip a caller.
    RULE_STUB,      // None either, but in a PLT or start-up stub, which pushes two words at most.
    RULE_GENERATED, // None either, in a JIT compiler's code or V8's builtins, which keep frame pointers.
    RULE_GO,        // None either, in Go before 1.18, whose chain of frame pointers ends in zero.
    RULE_MUSL,      // None either, in musl, which has no frame pointers: a guess would often be wrong.
    RULE_ROOT,      // The entry point of a thread or coroutine.
    RULE_PLANTED,   // No caller, but a function that a fiber's first one is made to return to.
    RULE_CALL,      // An ordinary frame.
    RULE_SIGNAL,    // The caller was interrupted, so its pc is exact.
};

enum { BASE_CFA = ARCH_REGISTER_COUNT };

// A register's value in the caller, or the address where that is saved.
struct location {
    uint8_t target, base; // The base is a register's number, or BASE_CFA.
    bool is_address;
    uint64_t offset;
};

struct rule {
    enum rule_kind kind;
    bool never_called; // The kernel or libc wrote its address on the stack, so no call precedes it.
    bool is_plain;

    // Go's signal handler has made the thread enter this function, so the caller's pc is exact.
    bool is_injected;
    bool is_at_injection; // At its first instruction, where it has used no time yet.

    // There is no unwind data, but the code itself gave a plain rule. `kind` says what to do if that fails.
    bool is_derived;
    uint32_t lost; // A bit for each register whose value in the caller that rule cannot find.

    // Unless it is plain.
    bool is_stack_pointer_saved;
    const struct libunwind_row *row; // NULL where libunwind found none: then the step fails.

    // If it is plain.
    bool is_cfa_saved; // `cfa` is the address of a word, and BASE_CFA stands for that word.
    size_t count;
    struct location cfa, locations[];
};

// Moves the machine to the caller, by a RULE_CALL, a RULE_SIGNAL or a derived rule. After a failure its
// registers are useless.
bool rule_apply(const struct rule *rule, struct machine *machine);

#endif
