// Rules for Go's functions, from the frame sizes in its own table. Its frame pointers will not do: a leaf
// function sets none up, and assembly uses that register for data. Its .debug_frame is wrong wherever the
// runtime changes stacks.
#ifndef TICKPROF_CODE_UNWIND_GO_CODE_H
#define TICKPROF_CODE_UNWIND_GO_CODE_H

#include "code/image/contents.h"
#include "code/unwind/rule.h"

enum go_result {
    GO_NOT_LISTED,
    GO_COMPILED,
    GO_UNSURE, // Only the machine code can tell.
};

// `rule` is zeroed, and has room for every register. `pc` is a return address unless `exact`.
enum go_result go_code_compile(const struct go_table *table, struct rule *rule, uint64_t pc, bool exact);

// For a Go that is too old for that: the functions at the bottom of a goroutine's or a thread's stack.
void go_code_read_roots(struct frame_ranges *roots, const struct image_contents *contents);

#endif
