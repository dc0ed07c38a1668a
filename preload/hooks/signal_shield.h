// Uses of SIGPROF that the shield's block of it would disturb. On a kernel that needs none they only call
// through.
#ifndef TICKPROF_HOOKS_SIGNAL_SHIELD_H
#define TICKPROF_HOOKS_SIGNAL_SHIELD_H

// Before the program makes that call.
void hooks_note_signalfd(const void *mask);

#endif
