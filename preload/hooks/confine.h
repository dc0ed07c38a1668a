// Calls by which a program gives up rights, room or a clock that the library had counted on.
#ifndef TICKPROF_HOOKS_CONFINE_H
#define TICKPROF_HOOKS_CONFINE_H

// Before the program makes these calls.
void hooks_note_limit(long resource, const void *limit);
void hooks_note_prctl(long option, long first, long second);
void hooks_note_seccomp(long operation, long flags, const void *filter);

#endif
