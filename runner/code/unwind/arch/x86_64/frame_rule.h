// Turns what a flow has found into a rule.
#ifndef TICKPROF_CODE_UNWIND_ARCH_X86_64_FRAME_RULE_H
#define TICKPROF_CODE_UNWIND_ARCH_X86_64_FRAME_RULE_H

#include "code/unwind/arch/x86_64/flow.h"
#include "code/unwind/rule.h"

// The rule for an instruction that has this state, in a function with this exit; both from one origin. False,
// with the rule untouched, unless the caller's stack pointer and pc can be found from there.
bool frame_rule_make(struct rule *rule, const struct frame_state *state, const struct flow_exit *exit);

#endif
