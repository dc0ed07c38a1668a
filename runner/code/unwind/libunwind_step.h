// Steps one frame with libunwind's remote API. libunwind sees a frame's registers, the copied stack, and a
// copy of the function's unwind data (cfi_copy.h), and nothing else. unw_step is not used: it is slow, and
// where data is missing it guesses without saying so.
#ifndef TICKPROF_CODE_UNWIND_LIBUNWIND_STEP_H
#define TICKPROF_CODE_UNWIND_LIBUNWIND_STEP_H

#include "base/map.h"
#include "code/image/frame_ranges.h"
#include "code/unwind/machine.h"

// libunwind's form of one row of the unwind tables. It holds for the same code in any process.
struct libunwind_row;

// A zeroed cache is empty.
struct libunwind_cache {
    struct unw_addr_space *space;
    struct map interned; // Rows, and the copies of unwind data that they point into.
};

// `address` is in the entry's function. NULL where libunwind finds no row for it. Lasts as long as the cache.
const struct libunwind_row *libunwind_find_row(struct libunwind_cache *cache, const struct frame_entry *entry,
                                               uint64_t address);
void libunwind_cache_free(struct libunwind_cache *cache);

// Moves the machine to the caller. If the row has a rule for the stack pointer, libunwind does not tell
// whether that gives its value or the address where it is saved, so the caller must.
bool libunwind_step(const struct libunwind_row *row, struct machine *machine, bool is_stack_pointer_saved);

#endif
