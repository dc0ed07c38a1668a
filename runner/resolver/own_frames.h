// Takes the frames of tickprof's libraries out of a stack.
//
//   The thread was...                         main;HOOK;...         becomes
//   in the call that a hook passed on         main;HOOK;fork        main;fork
//   in what a hook does in place of libc      main;HOOK;wait4       main;system;wait4
//   in our code, or in what that has called   main;HOOK;getpid      main;[tickprof]
#ifndef TICKPROF_RESOLVER_OWN_FRAMES_H
#define TICKPROF_RESOLVER_OWN_FRAMES_H

#include "resolver/state.h"

enum stack_purpose {
    STACK_OF_COST,      // It tells what used the sample's value.
    STACK_OF_HOOK_CALL, // A hook has sent it, to tell who called.
    STACK_OF_CRASH,     // Nothing is cut: LABEL_OWN stands wherever our code was at work.
};

// May leave the stack empty.
void own_frames_remove(struct resolver *resolver, struct program_code *code, struct merged_stack *stack,
                       enum stack_purpose purpose);

// Puts LABEL_OWN on top of a stack that lacks it. `leaf` is the sample's first native frame.
void own_frames_add_label(struct resolver *resolver, struct merged_stack *stack,
                          const struct unwound_frame *leaf);

#endif
