// Hooks system calls where no function can be redirected: in a static program, in Go, and in any libc that
// the placed sampler finds. arch/site_stub.h has what then happens at a site. For one thread at a time.
#ifndef TICKPROF_SITES_PATCH_H
#define TICKPROF_SITES_PATCH_H

#include "arch/site_stub.h"
#include "base/state.h"

// Sites of one mapping are neighbours. One whose code differs from what is in memory, as under a breakpoint,
// is left alone. False where a mapping cannot be written to, or a site for signals is not hooked.
bool patch_sites(const struct wire_site *sites, size_t count, bool is_alone);

// Gives the program its own code back. The trampolines stay, since a thread may be in one, and serve again.
void patch_undo(void);

// Before the program replaces memory. Jumps in that code are then never undone: it may have become other
// code, or need the rights that it has. A copy of them goes on working. Any thread may call it.
void patch_abandon(struct range range);

// The calls that `site_handlers.on_call` hears of. A count of zero turns all hooks off.
void patch_choose_calls(const uint16_t *numbers, size_t count);
void patch_add_call(uint16_t number);

// For a hook that makes the program's call itself.
static inline long patch_make_call(const struct site_call *call) {
    return site_stub_call(call->number, call->arguments);
}

#endif
