// Derives the rule for an address from the machine code around it. Each CPU has its own way.
#ifndef TICKPROF_CODE_UNWIND_ARCH_DERIVE_H
#define TICKPROF_CODE_UNWIND_ARCH_DERIVE_H

#include "code/unwind/code_reader.h"
#include "code/unwind/entries.h"
#include "code/unwind/rule.h"

// What has been learnt of one image's code.
struct deriver;

struct deriver *deriver_create(struct code_reader *code);
void deriver_free(struct deriver *deriver);

// Makes `rule` a derived one if the code leaves no doubt, and otherwise leaves it alone. It must have no
// locations yet, and room for all. `entry` is the function's, or NULL. The work is bounded, whatever the
// code.
void derive_rule(struct deriver *deriver, struct rule *rule, const struct entry *entry, uint64_t pc,
                 bool exact);

// Whether the function, which must have a size, takes room on the stack near its start.
bool derive_has_frame(struct deriver *deriver, const struct entry *function);

// Whether the function that begins at `start` sets up a frame pointer first, and still has it at `pc`.
bool derive_has_frame_pointer(struct deriver *deriver, uint64_t start, uint64_t pc, bool exact);

// Whether a return to `pc` leads into the code that starts a fiber. `entry` may be NULL.
bool derive_is_fiber_start(struct code_reader *code, const struct entry *entry, uint64_t pc);

// Whether the call that ends at `pc` names its target. It opens the file, so keep the answer.
bool derive_follows_direct_call(struct image *image, uint64_t pc);

// The end of the instructions from `start` on that surely belong to the function which begins there.
uint64_t derive_function_end(struct code_reader *code, uint64_t start);

typedef VECTOR(uint64_t) address_list;

// Adds, in order, the places in `part` where a function seems to begin. `stretch` is the code around it that
// may be read for that.
void derive_function_starts(struct code_reader *code, struct frame_range stretch, struct frame_range part,
                            address_list *starts);

#endif
