// The hook of the calls that make a thread or a process.
#ifndef TICKPROF_PLACED_CLONES_H
#define TICKPROF_PLACED_CLONES_H

#include "arch/site_stub.h"

site_handler clones_on_call;

// In the parent and in the child, with every signal blocked.
site_handler clones_on_return;

// In a child that was forked past the hook, before the sampler starts anew.
void clones_forget_parent(void);

#endif
