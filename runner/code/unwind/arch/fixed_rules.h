// The rules of frames whose shape is known. Each takes a rule that has no locations yet, and room for all.
#ifndef TICKPROF_CODE_UNWIND_ARCH_FIXED_RULES_H
#define TICKPROF_CODE_UNWIND_ARCH_FIXED_RULES_H

#include "code/unwind/rule.h"

// The code that a signal handler returns to.
void fixed_rule_of_signal_frame(struct rule *rule);

// A Go function whose stack pointer has moved by `size` since its entry.
void fixed_rule_of_go_frame(struct rule *rule, uint32_t size);

// A function that has set up its frame pointer. It counts as a derived rule.
void fixed_rule_of_frame_pointer(struct rule *rule);

#endif
