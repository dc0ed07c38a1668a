// Follows every path from one instruction, the origin, to the returns of its function.
//
// The hazard is a call that never returns: the bytes after it belong to another block or function. So a path
// goes past a call at once only if the callee is seen to return. Other calls are passed one by one, the least
// doubtful first, and only for as long as something is still sought.
#ifndef TICKPROF_CODE_UNWIND_ARCH_X86_64_FLOW_H
#define TICKPROF_CODE_UNWIND_ARCH_X86_64_FLOW_H

#include "code/unwind/arch/x86_64/frame_state.h"

enum { CALL_ALIGNMENT = 16 }; // Of the stack before a call.

// That a call returns.
enum doubt {
    DOUBT_NONE,
    DOUBT_POINTER, // Few that go through a pointer do not.
    DOUBT_UNSEEN,  // The callee is in another image, or could not be followed. It may well be exit().
    DOUBT_PADDED,  // Padding follows such a call, as at the end of a function.
    DOUBT_TOTAL,   // The callee is seen not to.
};

// What comes of running the code at some address as if it were called.
enum outcome {
    OUTCOME_RETURNS = 1,
    OUTCOME_ENDLESS,
    OUTCOME_UNSEEN,
    OUTCOME_CLOBBERS,     // It returns, but keeps to no ABI: a subroutine of assembly, or no entry.
    OUTCOME_NOT_AN_ENTRY, // It returns, but with a frame that it did not make.
};

// What flows through one image share.
struct flow_context {
    struct decoder *decoder;
    struct map outcomes; // By address.
    size_t budget;       // Instructions that may still be followed.
    unsigned depth;      // Of callees that are being followed.
};

// An instruction at which the state is wanted; unless `exact`, the call that ends at `pc`.
struct flow_target {
    uint64_t pc;
    bool exact;
};

// What a function hands back. Of its registers only the stack pointer and the callee-saved ones are set.
struct flow_exit {
    struct value registers[GENERAL_REGISTERS], return_address;
    struct value saved_top_address; // See frame_state.h.
};

struct flow {
    bool has_failed;    // Two returns disagree, one makes no sense, or the budget ran out.
    bool has_blind_end; // Some path could not be followed.
    bool has_exit, has_reached_target, has_switch;
    struct flow_exit exit;
    struct frame_state at_target, at_switch; // The second is at some jump through a pointer, inside a frame.
    uint64_t after_switch;                   // The address that follows that jump.
    enum doubt doubt, target_doubt; // The most that was passed: in all, and before reaching the target.
    // A bit for each remainder by CALL_ALIGNMENT of how far the stack pointer was from the origin's, at any
    // call and at those that may not return. A compiler misaligns only calls to code that it has seen.
    uint16_t call_remainders, doubtful_remainders;
    bool has_frameless_doubt; // One of the second kind was made with the origin's stack pointer.
};

// Passes no call that is more doubtful than `limit`. The target may be NULL.
void flow_follow(struct flow_context *context, struct flow *flow, uint64_t origin,
                 const struct flow_target *target, enum doubt limit);

// Whether, going by the exit, the stack was aligned at each call that may not return. A path that has strayed
// into the start of another function finds a return address one word out of line.
bool flow_is_aligned(const struct flow *flow);

enum outcome flow_outcome(struct flow_context *context, uint64_t entry);

// Of the call that ends at `next`.
enum doubt flow_doubt_of_call(struct flow_context *context, struct instruction call, uint64_t next);

// The exit of a function whose first instruction is the origin.
struct flow_exit flow_exit_from_entry(void);
bool flow_exit_is_from_entry(const struct flow_exit *exit);

#endif
