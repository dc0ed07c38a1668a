// Steps out of code that has no unwind data, by frame pointer or by a return address at the top of the stack.
#ifndef TICKPROF_CODE_UNWIND_GUESS_H
#define TICKPROF_CODE_UNWIND_GUESS_H

#include "code/unwind/rule.h"

struct guesser {
    const struct address_space *space;
    struct map follows_call; // By image and address: the answer plus one.
    struct map is_python;    // By image: the same.
};

// `exact` says that the code was interrupted, perhaps before it had set up its frame.
bool guess_caller(struct guesser *guesser, struct machine *machine, enum rule_kind kind, bool exact);

#endif
