// Lets a thread block SIGPROF, as far as it can tell, and still be sampled.
//
// The kernel's mask has SIGSTKFLT, which Linux never sends, blocked in SIGPROF's place: the marker. Since the
// marker is part of the real mask, it is saved and restored by sigreturn, siglongjmp and swapcontext, which
// no hook sees. `thread.marker_hides` says which of the two signals the program last left out when it blocked
// the other.
//
// A SIGPROF of the program's own that meets the marker has to stay pending, so the thread moves to the spare
// signal (spare.h). Where it cannot, it is parked: SIGPROF is blocked in earnest and our timer rests, until
// the thread next changes its mask or takes the signal.
#ifndef TICKPROF_SIGNALS_MASK_H
#define TICKPROF_SIGNALS_MASK_H

#include "base/state.h"

#define MASK_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define MASK_PROF MASK_BIT(SIGPROF)
#define MASK_MARKER MASK_BIT(SIGSTKFLT)
#define MASK_PAIR (MASK_PROF | MASK_MARKER)

// The part of a sigset_t that the kernel uses.
#define MASK_OF(set) ((set)->__val[0])

// The mask that the program believes in, given the kernel's.
uint64_t mask_as_seen(uint64_t real);

// The mask for the kernel, which the caller must set at once. Ends parking: a signal that is still pending
// brings it back.
uint64_t mask_prepare(uint64_t seen);

// Change the kernel's mask, and return the old one.
uint64_t mask_change_real(int how, uint64_t mask);
static inline uint64_t mask_read_real(void) { return mask_change_real(SIG_BLOCK, 0); }

// The same for a change that the program asked for, or that lets in a tick that was held during a call of the
// program's. The time goes to that call.
void mask_change_for_program(int how, uint64_t mask);

// The same on the way to a handler of the program's. The time goes to the code in `interrupted`.
void mask_change_for_handler(int how, uint64_t mask, const void *interrupted);

// Turns a real block of SIGPROF, inherited or from parking, into the marker.
void mask_normalise(void);

// The caller blocks SIGPROF next.
void mask_park(void);
void mask_unpark(void);

#endif
