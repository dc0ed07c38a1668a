// Derives the rule for an address from the machine code around it. Each CPU has its own way.
#ifndef TICKPROF_CODE_UNWIND_ARCH_DERIVE_H
#define TICKPROF_CODE_UNWIND_ARCH_DERIVE_H

#include "code/unwind/code_reader.h"
#include "code/unwind/rule.h"

// What has been learnt of one image's code.
struct deriver;

struct deriver *deriver_create(struct code_reader *code);
void deriver_free(struct deriver *deriver);

// Makes `rule` a derived one if the code leaves no doubt, and otherwise leaves it alone. It must have no
// locations yet, and room for all. The work is bounded, whatever the code.
void derive_rule(struct deriver *deriver, struct rule *rule, uint64_t pc, bool exact);

// Makes such a rule that of the code which a signal handler returns to.
void derive_signal_rule(struct rule *rule);

// The end of the instructions from `start` on that surely belong to the function which begins there.
uint64_t derive_function_end(struct code_reader *code, uint64_t start);

typedef VECTOR(uint64_t) address_list;

// Adds, in order, the places in `part` where a function seems to begin. `stretch` is the code around it that
// may be read for that.
void derive_function_starts(struct code_reader *code, struct frame_range stretch, struct frame_range part,
                            address_list *starts);

#endif
