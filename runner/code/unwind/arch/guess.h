// Steps out of code that has no unwind data, by frame pointer or by a return address at the top of the stack.
// Each CPU has its own way.
#ifndef TICKPROF_CODE_UNWIND_ARCH_GUESS_H
#define TICKPROF_CODE_UNWIND_ARCH_GUESS_H

#include "code/unwind/guesser.h"
#include "code/unwind/rule.h"

enum guess {
    GUESS_FAILED,
    GUESS_BY_RETURN_ADDRESS, // At the top of the stack.
    GUESS_BY_FRAME_POINTER,
};

// `exact` says that the code was interrupted, perhaps before it had set up its frame.
enum guess guess_caller(struct guesser *guesser, struct machine *machine, enum rule_kind kind, bool exact);

// Whether these may be the registers of a thread that clone has just returned to.
bool guess_is_new_thread(const uint64_t *registers);

#endif
